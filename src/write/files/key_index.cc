#include "write/files/key_index.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <xxhash.h>

#include <algorithm>
#include <unordered_map>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "expr/condition.h"
#include "storage/open/open.h"
#include "write/files/file_snapshot.h"
#include "write/files/key_text.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

/// It stays the same when the column is renamed, and changes when another takes its name.
std::string IdentityOf(const ReadRequest& table, const std::string& field) {
  const std::vector<std::string_view> parts = Split(field, '.');
  const expr::Column column = expr::FindColumn(
      *table.table,
      table.table->GetFieldByName(field) ? std::vector{field} : std::vector<std::string>(parts.begin(), parts.end()));
  std::string identity;
  for (const std::vector<FieldMapping>* level = &table.mapping; const int index : column.path) {
    const FieldMapping& mapping = (*level)[index];
    identity += fmt::format("{}/", mapping.id ? std::to_string(*mapping.id) : mapping.names.at(0));
    level = &mapping.children;
  }
  return identity + column.type->ToString() + ";";
}

struct Hit {
  auto operator<=>(const Hit&) const = default;

  int64_t position = 0;
  int64_t row = 0;
  int64_t ordering = 0;
};

GroupRows ToGroupRows(std::vector<Hit> hits, bool has_ordering) {
  std::ranges::sort(hits, {}, &Hit::position);
  GroupRows rows;
  for (const Hit& hit : hits) {
    rows.rows.push_back(hit.row);
    rows.positions.push_back(hit.position);
    if (has_ordering) rows.ordering_values.push_back(hit.ordering);
  }
  return rows;
}

class IndexOfKeys final : public WriteIndex {
 public:
  explicit IndexOfKeys(const FileSnapshot& table) : table_(table) {}

  WriteIndexTraits traits() const override {
    return {.global = true,
            .implicit_with_storage = true,
            .searches_files = !table_.keeps_key_index(),
            .serves_scans = true};
  }

  Locations Locate(const KeyBatch& batch) override {
    const std::vector<int64_t> rows = ListedRows(batch);
    if (table_.shape().key.empty() || table_.files().empty() || rows.empty()) return {};
    std::vector<const SourceSplit*> splits;
    for (const LiveFile& file : table_.files()) splits.push_back(file.split.get());
    std::vector<std::optional<GroupRows>> found =
        table_.key_index().Find(splits, batch.keys, rows, /*drops_damaged=*/true);
    std::vector<FileSlice> uncovered;
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i]) uncovered.push_back(table_.SliceAt(i));
    }
    Locations located = SearchSlices(table_, uncovered, batch, rows, /*prunes=*/true);
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i] || found[i]->rows.empty()) continue;
      found[i]->partition = table_.SliceAt(i).partition;
      found[i]->file_id = table_.SliceAt(i).file_id;
      located.groups.push_back(*std::move(found[i]));
    }
    return located;
  }

 private:
  const FileSnapshot& table_;
};

/// A split of which only some rows can match.
class NarrowedSplit final : public SourceSplit {
 public:
  NarrowedSplit(std::shared_ptr<const SourceSplit> whole, std::vector<int64_t> positions)
      : SourceSplit(whole->file()), whole_(std::move(whole)), positions_(std::move(positions)) {}

  std::string Fingerprint() const override { return whole_->Fingerprint(); }
  std::string Name() const override { return whole_->Name(); }
  std::string Address() const override { return whole_->Address(); }
  ScalarPtr PartitionValue(int column) const override { return whole_->PartitionValue(column); }
  ColumnStatistics Statistics(const ColumnPath& column) const override { return whole_->Statistics(column); }
  bool MayAddRows() const override { return false; }
  const std::vector<int64_t>* MatchingPositions() const override { return &positions_; }
  RowChanges ReadChanges(const SchemaPtr& columns) const override { return whole_->ReadChanges(columns); }

 private:
  std::shared_ptr<const SourceSplit> whole_;
  std::vector<int64_t> positions_;
};

}  // namespace

KeySpec::KeySpec(const std::string& table_id, const ReadRequest& table, std::span<const std::string> key_fields,
                 std::span<const std::string> precombine) {
  for (const std::string& field : key_fields) key += IdentityOf(table, field);
  if (!key.empty()) key += table_id;
  seed = XXH3_64bits(key.data(), key.size());
  const FieldPtr field = precombine.size() == 1 ? FindField(*table.table, precombine[0]) : nullptr;
  const arrow::Type::type type = field ? field->type()->id() : arrow::Type::NA;
  if (arrow::is_integer(type) || type == arrow::Type::DATE32 || type == arrow::Type::TIMESTAMP)
    ordering = IdentityOf(table, precombine[0]);
}

KeyIndex::KeyIndex(std::shared_ptr<Storage> table, KeySpec spec) : table_(std::move(table)), spec_(std::move(spec)) {
  for (const std::string& name : table_->ListNames(kKeyIndexFolder)) {
    if (name.ends_with(".keys")) segments_.push_back({JoinPath(kKeyIndexFolder, name)});
  }
  ParallelFor(segments_.size(), [&](size_t i) {
    Segment& segment = segments_[i];
    try {
      Reading(segment.path, [&] { segment.opened.emplace(table_->Open(segment.path)); });
    } catch (const Error& error) {
      segment.is_newer = error.kind() == ErrorKind::kUnsupported;
      if (!segment.is_newer && error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kNotFound) throw;
    }
  });
}

std::vector<std::optional<GroupRows>> KeyIndex::Find(std::span<const SourceSplit* const> splits,
                                                     std::span<const std::string_view> keys,
                                                     std::span<const int64_t> rows, bool drops_damaged) const {
  std::vector<std::optional<GroupRows>> found(splits.size());
  if (std::ranges::none_of(segments_, [&](const Segment& segment) { return Serves(segment); })) return found;
  std::unordered_map<std::string, size_t> uncovered;
  for (size_t i = 0; i < splits.size(); ++i) uncovered.emplace(CoveredNameOf(*splits[i]), i);
  // By segment, the number of each file that it is to answer for, and that of the file's split.
  std::vector<std::vector<std::pair<size_t, size_t>>> duties(segments_.size());
  for (size_t i = 0; i < segments_.size(); ++i) {
    for (size_t file = 0; Serves(segments_[i]) && file < segments_[i].opened->header().files.size(); ++file) {
      if (const auto split = uncovered.extract(segments_[i].opened->header().files[file].name))
        duties[i].emplace_back(file, split.mapped());
    }
  }
  std::vector<KeyEntry> wanted;
  for (const int64_t row : rows)
    wanted.emplace_back(KeyEntry::Of(keys[row], spec_.seed)).row = static_cast<uint32_t>(row);
  std::ranges::sort(wanted, {}, &KeyEntry::hash);

  const auto ask = [&](const KeySegment& segment, std::span<const std::pair<size_t, size_t>> duty) {
    std::vector<std::vector<Hit>> hits(segment.header().files.size());
    for (const auto& [row, entry] : segment.Find(wanted)) {
      const auto [file, position] = segment.PlaceOf(entry);
      hits[file].push_back({position, row, entry.ordering});
    }
    const bool knows_ordering = !spec_.ordering.empty() && segment.header().ordering == spec_.ordering;
    ParallelFor(duty.size(), [&](size_t i) {
      const auto [file, split] = duty[i];
      found[split] = ToGroupRows(std::move(hits[file]), knows_ordering && segment.header().files[file].has_ordering);
    });
  };
  ParallelFor(segments_.size(), [&](size_t i) {
    try {
      if (!duties[i].empty()) ask(*segments_[i].opened, duties[i]);
    } catch (const Error& error) {
      // Its files are searched instead. On an object store, it may have been merged into another meanwhile.
      const ErrorKind kind = error.kind();
      if (kind != ErrorKind::kCorrupt && kind != ErrorKind::kNotFound && kind != ErrorKind::kConflict) throw;
      if (kind == ErrorKind::kCorrupt && drops_damaged) table_->Delete(segments_[i].path);
    }
  });
  return found;
}

std::unique_ptr<WriteIndex> MakeKeyIndex(const TableView& table, const Options& /*options*/) {
  if (const auto* files = dynamic_cast<const FileSnapshot*>(&table)) return std::make_unique<IndexOfKeys>(*files);
  Reject("the index '{}' is not for Hudi tables, such as {}. Its like there is 'record'.", kKeyIndex, table.location());
}

void NarrowByKeyIndex(const std::string& location, const std::string& table_id, const ReadRequest& table,
                      std::span<const std::string> key_fields, const SplitFilter& filter, SplitListing& listing) {
  const TablePtr values = listing.splits.empty() ? nullptr : ListedCombinations(*table.table, key_fields, filter);
  if (!values) return;
  const ColumnPtr keys = SpellKeys(*values, key_fields);
  std::vector<std::string_view> views;
  AppendViews(*keys, views);
  std::vector<const SourceSplit*> splits;
  for (const auto& split : listing.splits) splits.push_back(split.get());
  const KeyIndex index(OpenStorageForOneRead(location, table.options), KeySpec(table_id, table, key_fields, {}));
  auto found = index.Find(splits, views, Sequence(std::ssize(views)), /*drops_damaged=*/false);
  if (std::ranges::none_of(found, &std::optional<GroupRows>::has_value)) return;
  for (size_t i = 0; i < found.size(); ++i) {
    std::shared_ptr<const SourceSplit>& split = listing.splits[i];
    if (found[i])
      split = found[i]->rows.empty() ? nullptr : std::make_shared<NarrowedSplit>(split, std::move(found[i]->positions));
  }
  std::erase(listing.splits, nullptr);
  listing.indexes.emplace_back(kKeyIndex);
}

}  // namespace lakedex
