#include "write/files/file_snapshot.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_text.h"
#include "format/parquet/column_access.h"
#include "format/parquet/stored_bounds.h"
#include "source/hive_partitions.h"
#include "source/split_reader.h"
#include "write/files/file_writer.h"
#include "write/files/key_text.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

/// The rows that are not deleted, of those from `first_row` on.
std::vector<int64_t> LiveRows(std::span<const int64_t> deleted, int64_t first_row, int64_t count) {
  std::vector<int64_t> rows;
  std::ranges::set_difference(std::views::iota(first_row, first_row + count), pq::Within(deleted, first_row, count),
                              std::back_inserter(rows));
  for (int64_t& row : rows) row -= first_row;
  return rows;
}

/// The reverse of what the key index makes of a precombine value.
ArrayPtr AsOrdering(std::vector<int64_t> values, const TypePtr& type) {
  const ArrayPtr wide = Contiguous(*NumberColumn(std::move(values)));
  if (arrow::is_integer(type->id())) return Unwrap(arrow::compute::Cast(*wide, type));
  return Unwrap(
      (type->id() == arrow::Type::DATE32 ? Unwrap(arrow::compute::Cast(*wide, arrow::int32())) : wide)->View(type));
}

}  // namespace

FileSnapshot::FileSnapshot(std::shared_ptr<Storage> folder, WriteSettings settings)
    : settings_(std::move(settings)), folder_(std::move(folder)) {
  settings_.index = kKeyIndex;
  // To other engines, an insert stays an append.
  settings_.files.fills_untouched_files = false;
  shape_.takes_origins = true;
}

void FileSnapshot::Adopt(Options options, const Options& properties, const char* codec, const char* file_bytes) {
  settings_.options = std::move(options);
  settings_.deletes_retained_hours = RetainedHoursOf(settings_.options);
  FileSettings& files = settings_.files;
  // No file is written anew then, and so none takes new rows.
  if (shape_.marks_deletes) files.small_bytes = 0;
  if (const auto name = TextOption(properties, codec); name && !files.parquet.codec)
    files.parquet.codec = pq::FindCodec(Lower(*name));
  const auto target_bytes = ParseInteger(TextOption(properties, file_bytes).value_or(""));
  if (target_bytes > 0 && !settings_.options.contains("hoodie.parquet.max.file.size")) files.max_bytes = *target_bytes;
}

LiveFile& FileSnapshot::AddFile(std::shared_ptr<const SourceSplit> split, const std::string& partition) {
  const std::string id = split->Address();
  if (!numbers_.emplace(id, files_.size()).second)
    Fail(ErrorKind::kCorrupt, "{} lists the file {} twice. Restore an earlier version.", location(),
         split->file().location);
  by_partition_[partition].push_back(files_.size());
  const std::string instant = version();
  slices_.push_back(
      {partition, id, instant, DataFile{hive::UnescapePartitionValue(id), instant, split->file().size_bytes}});
  LiveFile& file = files_.emplace_back(std::move(split));
  file.partition = partition;
  return file;
}

std::vector<std::string> FileSnapshot::Partitions() const {
  const auto names = std::views::keys(by_partition_);
  return {names.begin(), names.end()};
}

std::vector<FileSlice> FileSnapshot::Slices(const std::string& partition) const { return SlicesOf({partition}); }

std::vector<FileSlice> FileSnapshot::SlicesOf(const std::vector<std::string>& partitions) const {
  std::vector<FileSlice> slices;
  for (const std::string& partition : partitions) {
    const auto found = by_partition_.find(partition);
    if (found == by_partition_.end()) continue;
    for (const size_t number : found->second) slices.push_back(slices_[number]);
  }
  return slices;
}

std::optional<FileSlice> FileSnapshot::FindSlice(const std::string& /*partition*/, const std::string& file_id) const {
  const auto found = numbers_.find(file_id);
  return found == numbers_.end() ? std::nullopt : std::optional(slices_[found->second]);
}

int64_t FileSnapshot::StoredRowCount(const LiveFile& file) const {
  if (const std::optional<int64_t> rows = file.recorded_rows()) return *rows;
  const std::string& location = file.split->file().location;
  return pq::File(OpenListedFile(location, request_->options), location).rows();
}

int64_t FileSnapshot::CountRows(const FileSlice& slice) const {
  return StoredRowCount(FileOf(slice)) - std::ssize(FileOf(slice).deleted());
}

void FileSnapshot::VisitRows(const FileSlice& slice, const SchemaPtr& columns,
                             const std::function<void(const TablePtr&)>& visit) const {
  const LiveFile& file = FileOf(slice);
  const FileRows rows = OpenRows(file, columns);
  for (size_t i = 0; i < rows.row_groups(); ++i) {
    const TablePtr group = rows.ReadRowGroup(i);
    visit(TakeRows(*group, LiveRows(file.deleted(), rows.starts()[i], group->num_rows())));
  }
}

/// By the table's statistics, which help where keys grow with time.
bool FileSnapshot::MayHoldAny(const LiveFile& file, std::span<const std::string_view> keys) const {
  const int column = shape_.key.size() == 1 ? shape_.schema->GetFieldIndex(shape_.key[0]) : -1;
  if (column < 0) return true;
  const ColumnStatistics known = file.split->Statistics({column});
  if (!known.min || !known.max) return true;
  const arrow::Type::type type = shape_.schema->field(column)->type()->id();
  if (type == arrow::Type::STRING) {
    const auto text_of = [](const ScalarPtr& bound) {
      return static_cast<const arrow::BaseBinaryScalar&>(*bound).view();
    };
    return std::ranges::any_of(keys, [min = text_of(known.min), max = text_of(known.max)](std::string_view key) {
      return min <= key && key <= max;
    });
  }
  if (!arrow::is_integer(type)) return true;
  const int64_t min = ParseInteger(known.min->ToString()).value_or(INT64_MIN);
  const int64_t max = ParseInteger(known.max->ToString()).value_or(INT64_MAX);
  return std::ranges::any_of(keys, [&](std::string_view key) {
    const int64_t number = ParseInteger(key).value_or(min);
    return min <= number && number <= max;
  });
}

/// Where the key is one text column without nulls, its pages are the keys, and need no copy. False if it is not.
bool FileSnapshot::VisitPlainKeys(const LiveFile& file, const KeyVisitor& visit) const {
  const int column = shape_.key.size() == 1 ? shape_.schema->GetFieldIndex(shape_.key[0]) : -1;
  if (column < 0 || shape_.schema->field(column)->type()->id() != arrow::Type::STRING ||
      file.split->PartitionValue(column) || file.split->file().format != "parquet")
    return false;
  const std::string& location = file.split->file().location;
  const pq::File stored(OpenListedFile(location, request_->options), location);
  const arrow::FieldVector& fields = stored.layout()->schema()->fields();
  const int field = StoredFields(fields).Find(request_->mapping[column]);
  if (field < 0 || fields[field]->type()->id() != arrow::Type::STRING) return false;
  const int leaf = stored.layout()->FindLeaf(fields[field]->name());
  const auto may_hold_null = [&](const pq::RowGroup& group) {
    return pq::ChunkBounds(stored, group, leaf).may_hold_null;
  };
  if (std::ranges::any_of(stored.row_groups(), may_hold_null)) return false;
  ParallelFor(stored.row_groups().size(),
              [&](size_t i) { pq::VisitStrings(stored, stored.row_groups()[i], fields[field]->name(), visit); });
  return true;
}

LookupStats FileSnapshot::VisitKeys(const FileSlice& slice, const KeyVisitor& visit,
                                    std::span<const std::string_view> wanted) const {
  const LiveFile& file = FileOf(slice);
  if (shape_.key.empty()) return {};
  if (!wanted.empty() && !MayHoldAny(file, wanted)) return {.files_considered = 1, .files_pruned_by_range = 1};
  if (!VisitPlainKeys(file, visit)) {
    const FileRows rows = OpenRows(file, arrow::schema(ColumnsHolding(*shape_.schema, shape_.key)));
    ParallelFor(rows.row_groups(), [&](size_t i) {
      const ColumnPtr keys = SpellKeys(*rows.ReadRowGroup(i), shape_.key);
      std::vector<std::string_view> views;
      AppendViews(*keys, views);
      visit(rows.starts()[i], views);
    });
  }
  return {.files_considered = 1, .files_read = 1};
}

StoredRows FileSnapshot::ReadStored(const FileSlice& slice, const KeyBatch& batch, const GroupRows& located,
                                    std::span<const std::string> ordering) const {
  const LiveFile& file = FileOf(slice);
  const KeyMatches matches = !located.positions.empty() || located.rows.empty()
                                 ? KeyMatches{located.rows, located.positions}
                                 : MatchKeys(WantedKeys(batch.keys, located.rows),
                                             [&](const KeyVisitor& visit) { VisitKeys(slice, visit, {}); });
  StoredRows stored;
  std::vector<int64_t> positions;
  std::vector<int64_t> known_values;
  auto deleted = file.deleted().begin();
  for (size_t i = 0; i < matches.rows.size(); ++i) {
    deleted = std::lower_bound(deleted, file.deleted().end(), matches.positions[i]);
    if (deleted != file.deleted().end() && *deleted == matches.positions[i]) continue;
    stored.rows.push_back({matches.rows[i], positions.emplace_back(matches.positions[i])});
    if (!located.ordering_values.empty()) known_values.push_back(located.ordering_values[i]);
  }
  if (ordering.empty() || positions.empty()) return stored;
  stored.ordering =
      known_values.empty()
          ? Ordering(*ReadRows(slice, positions, arrow::schema(ColumnsHolding(*shape_.schema, ordering))), ordering)
          : Ordering({AsOrdering(std::move(known_values), FindField(*shape_.schema, ordering[0])->type())});
  return stored;
}

TablePtr FileSnapshot::ReadRows(const FileSlice& slice, std::span<const int64_t> positions,
                                const SchemaPtr& columns) const {
  const auto is_known = [&](const FieldPtr& field) {
    return request_->table->GetFieldByName(field->name()) != nullptr;
  };
  const bool is_live = numbers_.contains(slice.file_id);
  if (is_live && std::ranges::all_of(columns->fields(), is_known))
    return OpenRows(FileOf(slice), columns).ReadAt(positions);

  // A stream asks for a row that has left, by the names and the types that its columns had then.
  const auto former = std::make_shared<ReadRequest>(*request_);
  const std::map<std::string, std::string>& renamed = ledger().source().renamed;
  for (const FieldPtr& field : columns->fields()) {
    const std::string& name = field->name();
    const int column =
        request_->table->GetFieldIndex(!is_known(field) && renamed.contains(name) ? renamed.at(name) : name);
    if (column < 0 || (is_live && is_known(field))) continue;
    const TypePtr& type = request_->table->field(column)->type();
    const bool keeps_type = is_live || arrow::is_nested(type->id()) || std::ranges::count(shape_.partition, name) > 0;
    former->table = Unwrap(former->table->SetField(column, keeps_type ? field->WithType(type) : field));
    if (!former->mapping[column].names.empty()) former->mapping[column].names.push_back(name);
  }
  return FileRows(former, LiveFile(is_live ? FileOf(slice).split : FormerSplit(slice)), columns).ReadAt(positions);
}

ColumnPtr FileSnapshot::ReadKeys(const FileSlice& slice) const {
  std::vector<ColumnPtr> keys;
  VisitRows(slice, arrow::schema(ColumnsHolding(*shape_.schema, shape_.key)),
            [&](const TablePtr& rows) { keys.push_back(SpellKeys(*rows, shape_.key)); });
  return JoinColumns(keys, arrow::utf8());
}

std::unique_ptr<const GroupWriter> FileSnapshot::NewWriter(const TableSchema& schema,
                                                           const std::string& /*instant*/) const {
  return std::make_unique<FileWriter>(*this, schema);
}

std::string FileSnapshot::NewGroupId() const { return RandomUuid(); }

const KeyIndex& FileSnapshot::key_index() const {
  std::call_once(index_opened_,
                 [&] { key_index_.emplace(folder_, KeySpec(table_id_, *request_, shape_.key, shape_.precombine)); });
  return *key_index_;
}

const Ledger& FileSnapshot::ledger() const {
  constexpr double kMillisPerHour = 3'600'000;
  const std::scoped_lock lock(mutex_);
  if (ledger_) return *ledger_;
  return ledger_.emplace(
      folder_, "_lakedex/ledger", [newest = LedgerInstant()](std::string_view instant) { return instant <= newest; },
      static_cast<int64_t>(settings_.deletes_retained_hours * kMillisPerHour), *MillisOf(settings_.resources.now()));
}

std::pair<std::string, std::unique_ptr<StorageLock>> FileSnapshot::ClaimScratch() const {
  const std::string path = JoinPath(kScratchFolder, RandomUuid());
  return {path, folder_->Claim(path + ".claim")};
}

}  // namespace lakedex
