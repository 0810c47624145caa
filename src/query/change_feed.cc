#include "query/change_feed.h"

#include <arrow/array.h>
#include <xxhash.h>

#include <algorithm>
#include <unordered_map>

#include <arrow/table.h>
#include "base/bytes.h"
#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "expr/value.h"
#include "query/changed_parts.h"
#include "query/plan.h"
#include "shuffle/pieces.h"
#include "source/former_names.h"
#include "source/split_reader.h"
#include "source/stored_fields.h"

namespace lakedex {
namespace {

constexpr const char* kChangeType = "_change_type";

struct Hash {
  bool operator==(const Hash&) const = default;
  size_t operator()(const Hash& hash) const { return hash.low; }

  uint64_t low = 0;
  uint64_t high = 0;
};

/// How many rows have each hash.
class Tally {
 public:
  void Add(const Hash& hash) { ++counts_[hash]; }
  /// False if none is left.
  bool Take(const Hash& hash) {
    const auto found = counts_.find(hash);
    if (found == counts_.end() || found->second == 0) return false;
    --found->second;
    return true;
  }

 private:
  std::unordered_map<Hash, int64_t, Hash> counts_;
};

void AppendValue(const arrow::Array& array, int64_t row, std::string& bytes) {
  if (array.IsNull(row) || !arrow::is_nested(array.type_id())) return expr::AppendKey(array, row, bytes);
  bytes.push_back('1');
  if (const auto* members = dynamic_cast<const arrow::StructArray*>(&array)) {
    for (const ArrayPtr& member : members->fields()) AppendValue(*member, row, bytes);
    return;
  }
  const auto& list = dynamic_cast<const arrow::ListArray&>(array);
  PutVarint(bytes, list.value_length(row));
  for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item)
    AppendValue(*list.values(), item, bytes);
}

std::vector<Hash> HashRows(std::span<const ColumnPtr> columns, int64_t count) {
  std::vector<ArrayPtr> arrays;
  for (const ColumnPtr& column : columns) arrays.push_back(Contiguous(*column));
  std::vector<Hash> hashes;
  std::string bytes;
  for (int64_t row = 0; row < count; ++row, bytes.clear()) {
    for (const ArrayPtr& array : arrays) AppendValue(*array, row, bytes);
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    hashes.push_back({hash.low64, hash.high64});
  }
  return hashes;
}

/// The rows of one version that may have changed, in the newer version's columns.
struct Side {
  struct Block {
    TablePtr rows;
    std::vector<Hash> row_hashes;
    std::vector<Hash> key_hashes;
  };

  Spool spool;
  std::vector<Block> blocks;  ///< Their rows are in the spool.
};

/// How `from` has the column that `to` calls `name`, if the table tracks its columns through renames.
std::optional<FieldMapping> TrackedMapping(const SourceSnapshot& from, const SourceSnapshot& to,
                                           const std::string& name) {
  const auto* renames = dynamic_cast<const FormerNames*>(&to);
  const std::vector<FieldMapping> mapping =
      renames != nullptr ? renames->MappingAt(from.version()) : std::vector<FieldMapping>();
  return mapping.empty() ? std::nullopt : std::optional(mapping[to.schema()->GetFieldIndex(name)]);
}

/// The column of `from` that `to` now calls `name`; negative if there is none.
int FindEarlier(const SourceSnapshot& from, const SourceSnapshot& to, const std::string& name) {
  const FieldMapping wanted = TrackedMapping(from, to, name).value_or(to.Mapping()[to.schema()->GetFieldIndex(name)]);
  const std::vector<FieldMapping> mapping = from.Mapping();
  const auto found = std::ranges::find_if(mapping, [&](const FieldMapping& one) {
    return one.id && wanted.id ? one.id == wanted.id : one.names == wanted.names;
  });
  if (found != mapping.end()) return static_cast<int>(found - mapping.begin());
  const auto* renames = dynamic_cast<const FormerNames*>(&to);
  for (const std::string& former : renames != nullptr ? renames->FormerNamesOf(name) : std::vector<std::string>()) {
    if (const int column = from.schema()->GetFieldIndex(former); column >= 0) return column;
  }
  return -1;
}

Side ReadSide(const IndexedTable& version, const SourceSnapshot& newer, const std::vector<PartToRead>& parts,
              const SchemaPtr& schema, const std::vector<std::string>& key) {
  arrow::FieldVector fields = schema->fields();
  for (const FieldPtr& field : ColumnsHolding(*newer.schema(), key)) {
    if (!schema->GetFieldByName(field->name())) fields.push_back(field);
  }
  const auto request = ReadRequest::ForAll(version.snapshot->schema(), version.snapshot->Mapping(), version.options);
  request->columns.clear();
  std::vector<int> places;
  std::vector<std::optional<FieldMapping>> tracked;
  for (const FieldPtr& field : fields) {
    const int column = FindEarlier(*version.snapshot, newer, field->name());
    places.push_back(column < 0 ? -1 : static_cast<int>(request->columns.size()));
    if (column >= 0) request->columns.push_back(column);
    tracked.push_back(TrackedMapping(*version.snapshot, newer, field->name()));
  }
  const auto read = [&](const SplitReader::Task& task) {
    const TablePtr stored = task();
    std::vector<ColumnPtr> columns;
    for (size_t i = 0; i < fields.size(); ++i)
      columns.push_back(places[i] < 0 ? NullColumn(fields[i]->type(), stored->num_rows())
                        : tracked[i] && !tracked[i]->names.empty()
                            ? Adapt(stored->column(places[i]), *fields[i], *tracked[i])
                            : Conform(stored->column(places[i]), *fields[i], Origin::kStored));
    const TablePtr all = arrow::Table::Make(arrow::schema(fields), columns, stored->num_rows());
    std::vector<ColumnPtr> keys;
    for (const std::string& field : key) keys.push_back(FindColumn(*all, field));
    Side::Block block = {nullptr, HashRows(columns, all->num_rows()), HashRows(keys, all->num_rows())};
    columns.resize(schema->num_fields());
    block.rows = arrow::Table::Make(schema, std::move(columns), all->num_rows());
    return block;
  };
  Side side = {Spool(version.resources.limits->spill_bytes / 4)};
  std::vector<SplitReader::Task> tasks;
  const auto run_tasks = [&] {
    for (Side::Block& block : ParallelMap(tasks, read)) {
      if (block.row_hashes.empty()) continue;
      side.spool.Add(std::exchange(block.rows, nullptr));
      side.blocks.push_back(std::move(block));
    }
    tasks.clear();
  };
  for (const PartToRead& part : parts) {
    for (SplitReader reader(request, *part.split, part.part); const SplitReader::Task task = reader.Next();) {
      tasks.push_back(task);
      if (tasks.size() >= 2 * ThreadCount()) run_tasks();
    }
  }
  run_tasks();
  return side;
}

Tally TallyOf(const Side& side, std::vector<Hash> Side::Block::* hashes) {
  Tally tally;
  for (const Side::Block& block : side.blocks) {
    for (const Hash& hash : block.*hashes) tally.Add(hash);
  }
  return tally;
}

/// By block, the rows that the other side lacks. Only their keys stay in `side`.
std::vector<std::vector<int64_t>> KeepChanged(Side& side, Tally others) {
  std::vector<std::vector<int64_t>> changed;
  for (Side::Block& block : side.blocks) {
    std::vector<int64_t>& rows = changed.emplace_back();
    for (int64_t row = 0; row < std::ssize(block.row_hashes); ++row) {
      if (others.Take(block.row_hashes[row])) continue;
      block.key_hashes[rows.size()] = block.key_hashes[row];
      rows.push_back(row);
    }
    block.key_hashes.resize(rows.size());
  }
  return changed;
}

class SpooledSplit final : public SourceSplit {
 public:
  SpooledSplit(const Spool& spool, size_t number) : SourceSplit({}), spool_(spool), number_(number) {}

  std::string Name() const override { return std::to_string(number_); }
  RowChanges ReadChanges(const SchemaPtr& /*columns*/) const override { return {.added = spool_.Get(number_)}; }

 private:
  const Spool& spool_;
  size_t number_;
};

class ChangeFeed final : public SourceSnapshot {
 public:
  ChangeFeed(const IndexedTable& older, const IndexedTable& newer, const std::vector<std::string>& key)
      : version_(newer.snapshot->version()), rows_(newer.resources.limits->spill_bytes / 2) {
    arrow::FieldVector fields;
    for (const SchemaPtr visible = VisibleSchema(*newer.snapshot); const FieldPtr& field : visible->fields())
      fields.push_back(field->WithNullable(true));
    const SchemaPtr values = arrow::schema(fields);
    if (values->GetFieldByName(kChangeType)) Reject("the table has a column '{}' of its own. Rename it.", kChangeType);
    fields.push_back(arrow::field(kChangeType, arrow::utf8()));
    schema_ = arrow::schema(std::move(fields));

    const ChangedParts parts(older, newer);
    Side before = ReadSide(older, *newer.snapshot, parts.before, values, key);
    Side after = ReadSide(newer, *newer.snapshot, parts.after, values, key);
    const auto gone = KeepChanged(before, TallyOf(after, &Side::Block::row_hashes));
    const auto come = KeepChanged(after, TallyOf(before, &Side::Block::row_hashes));
    Add(before, gone, key.empty() ? Tally() : TallyOf(after, &Side::Block::key_hashes), "update_preimage", "delete");
    Add(after, come, key.empty() ? Tally() : TallyOf(before, &Side::Block::key_hashes), "update_postimage", "insert");
  }

  std::string version() const override { return version_; }
  SchemaPtr schema() const override { return schema_; }

  SplitListing Splits(const SplitFilter& /*filter*/) const override {
    SplitListing listing;
    for (size_t i = 0; i < rows_.size(); ++i) listing.splits.push_back(std::make_shared<SpooledSplit>(rows_, i));
    return listing;
  }

 private:
  void Add(const Side& side, const std::vector<std::vector<int64_t>>& changed, Tally other_keys,
           std::string_view if_paired, std::string_view if_alone) {
    for (size_t i = 0; i < changed.size(); ++i) {
      std::vector<std::string_view> types;
      for (const Hash& key : side.blocks[i].key_hashes) types.push_back(other_keys.Take(key) ? if_paired : if_alone);
      if (!types.empty())
        rows_.Add(WithColumn(*TakeRows(*side.spool.Get(i), changed[i]), kChangeType, StringColumn(types)));
    }
  }

  std::string version_;
  SchemaPtr schema_;
  Spool rows_;
};

/// The versions must not be the wrong way round.
void CheckOrder(const IndexedTable& older, const IndexedTable& newer) {
  const std::vector<HistoryEntry> history = FindSource(older.format)->History(older.location, older.options);
  const auto place_of = [&](const IndexedTable& table) {
    return std::ranges::find(history, table.snapshot->version(), &HistoryEntry::instant);
  };
  if (place_of(older) != history.end() && place_of(newer) < place_of(older))
    Reject("`until` is {}, which is before `since`, {}", newer.snapshot->version(), older.snapshot->version());
}

}  // namespace

std::shared_ptr<const SourceSnapshot> FindChanges(const IndexedTable& table, const Version& since,
                                                  const std::optional<Version>& until, std::vector<std::string> key) {
  const OverlapScope overlap(IsUri(table.location));
  const IndexedTable older = table.Opened(since);
  const IndexedTable newer = table.Opened(until);
  if (until) CheckOrder(older, newer);
  if (key.empty()) key = newer.snapshot->traits().key;
  for (const std::string& field : key) {
    const SchemaPtr schema = newer.snapshot->schema();
    if (!FindField(*schema, field))
      Reject("the table has no column '{}'.{}", field, DidYouMean(field, schema->field_names()));
  }
  return std::make_shared<ChangeFeed>(older, newer, key);
}

}  // namespace lakedex
