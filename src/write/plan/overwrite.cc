#include "write/plan/overwrite.h"

#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "base/text.h"
#include "source/hive_partitions.h"
#include "write/core/task_context.h"

namespace lakedex {
namespace {

/// In `pattern`, * stands for any text.
bool Fits(std::string_view pattern, std::string_view text) {
  const std::vector<std::string_view> pieces = Split(pattern, '*');
  if (pieces.size() == 1 || !text.starts_with(pieces.front())) return pattern == text;
  text.remove_prefix(pieces.front().size());
  for (const std::string_view piece : std::span(pieces).subspan(1, pieces.size() - 2)) {
    const size_t at = text.find(piece);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + piece.size());
  }
  return text.ends_with(pieces.back());
}

/// Where a log gives each file's partition, other writers name its folder as they please.
void AddByFolder(const WritableSnapshot& table, const std::string& pattern, std::set<std::string>& names) {
  const std::vector<FileSlice> slices = table.AllSlices();
  const std::string first_column = pattern.substr(0, pattern.find('=')) + "=";
  if (!slices.empty() && first_column.find('*') == std::string::npos && !slices[0].partition.starts_with(first_column))
    Reject("'{}' cannot name a partition of this table. Name it as in '{}'.", pattern, slices[0].partition);
  for (const FileSlice& slice : slices) {
    if (Fits(pattern, ParentOf(slice.base->path)) || Fits(pattern, hive::UnescapePartitionValue(slice.partition)))
      names.insert(slice.partition);
  }
}

int64_t CountSomeRows(const TaskContext& context, const std::vector<FileSlice>& slices) {
  const std::vector<int64_t> rows =
      ParallelMap(slices, [&](const FileSlice& slice) { return context.table().CountRows(slice); });
  return std::reduce(rows.begin(), rows.end());
}

constexpr Job kCountRows = {"count rows", CountSomeRows};

}  // namespace

std::set<std::string> PartitionsToDelete(const WritableSnapshot& table, const BatchRules& rules,
                                         const InputRows& input) {
  if (rules.shape.partition.empty())
    Reject("{} has no partitions to delete. To empty it, use insert_overwrite_table with no rows.", table.location());
  std::set<std::string> names;
  if (!rules.shape.schema) return names;
  if (const std::vector<std::string>& patterns = rules.settings.partitions_to_delete; !patterns.empty()) {
    const std::vector<std::string> partitions = table.Partitions();
    for (const std::string& pattern : patterns) {
      const auto fits = [&](const std::string& partition) { return Fits(pattern, partition); };
      std::ranges::copy_if(partitions, std::inserter(names, names.end()), fits);
      if (rules.shape.takes_origins && std::ranges::none_of(partitions, fits)) AddByFolder(table, pattern, names);
    }
    return names;
  }
  if (input.parts)
    Fail(ErrorKind::kUnsupported, "delete_partition does not run on workers. Write these rows from one machine.");
  const SchemaPtr columns = arrow::schema(ColumnsHolding(*rules.shape.schema, rules.shape.partition));
  for (const std::string& name : columns->field_names()) {
    if (!input.rows->GetColumnByName(name))
      Reject(
          "the partition column '{}' is missing. Give it, or name the partitions in "
          "hoodie.datasource.write.partitions.to.delete.",
          name);
  }
  for (const RowSource source = input.Read(); const TablePtr rows = source();) {
    const std::vector<PartitionRows> partitions =
        rules.format->Partition(*ConformBlock(*rows, columns, input.origin, 0));
    rules.format->CheckPartitions(partitions);
    for (const PartitionRows& partition : partitions) names.insert(partition.partition);
  }
  return names;
}

void CheckNoKeyIsKept(const WritableSnapshot& table, const KeyBatch& batch, const std::vector<GroupRows>& located,
                      const std::set<std::string>& replaced) {
  for (const GroupRows& group : located) {
    const std::optional<FileSlice> slice = table.FindSlice(group.partition, group.file_id);
    if (!slice || replaced.contains(group.partition)) continue;
    for (const StoredRow& old : table.ReadStored(*slice, batch, group, {}).rows) {
      if (!old.is_live) continue;
      Reject(
          "the key '{}' is stored in the partition '{}', which this write does not replace, and the table's index is "
          "global. Delete that row first, or upsert.",
          batch.keys[old.row], group.partition);
    }
  }
}

int64_t CountRows(const WritableSnapshot& table, std::vector<FileSlice> slices) {
  const TaskContext context(table);
  const auto cost_of = [](const FileSlice& slice) {
    return Cost{.streamed_bytes = slice.logs.empty() ? 1 : SizeOf(slice)};
  };
  const std::vector<int64_t> rows =
      kCountRows.Run(context, CutIntoTasks(context.resources(), std::move(slices), cost_of));
  return std::reduce(rows.begin(), rows.end());
}

void AddOverwriteJobs(Jobs& jobs) { kCountRows.AddTo(jobs); }

}  // namespace lakedex
