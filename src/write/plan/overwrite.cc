#include "write/plan/overwrite.h"

#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "base/conform.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/keys/live_keys.h"
#include "source/hudi/log/ordering.h"
#include "write/options/option_catalog.h"
#include "write/prepare/partition_folders.h"
#include "write/services/plans.h"

namespace lakedex {
namespace {

/// In `pattern`, * stands for any text.
bool Matches(std::string_view pattern, std::string_view text) {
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

std::vector<PartitionRows> PartitionsNamed(const hudi::Snapshot& table, const std::vector<std::string>& patterns) {
  std::vector<PartitionRows> partitions;
  for (const std::string& partition : table.Partitions()) {
    const auto names_it = [&](const std::string& pattern) { return Matches(pattern, partition); };
    if (std::ranges::any_of(patterns, names_it)) partitions.push_back({partition});
  }
  return partitions;
}

int64_t CountRows(const TableSite& site, const std::vector<FileSlice>& slices) {
  const std::vector<int64_t> rows = ParallelMap(slices, [&](const FileSlice& slice) {
    return slice.logs.empty() ? pq::File(site.table().storage(), slice.base->path).rows()
                              : hudi::ReadLiveKeys(site.table(), slice)->length();
  });
  return std::reduce(rows.begin(), rows.end());
}

constexpr Job kCountRows = {"count rows", CountRows};

}  // namespace

bool ReplacesGroups(Operation operation) {
  return operation == Operation::kInsertOverwrite || operation == Operation::kInsertOverwriteTable ||
         operation == Operation::kDeletePartition;
}

std::vector<PartitionRows> PartitionsToDelete(const hudi::Snapshot& table, const InputRows& input,
                                              const hudi::KeyGenerator& generator, const Options& options) {
  if (generator.partition_fields.empty())
    Reject("{} has no partitions to delete. To empty it, use insert_overwrite_table with no rows.", table.location());
  if (!table.schema()) return {};
  if (const auto patterns = SplitList(TextOption(options, option::kPartitionsToDelete).value_or("")); !patterns.empty())
    return PartitionsNamed(table, patterns);

  const TablePtr rows = input.Held("delete_partition").rows;
  const arrow::FieldVector fields = hudi::ColumnsHolding(*table.schema(), generator.partition_fields);
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : fields) {
    const ColumnPtr given = rows->GetColumnByName(field->name());
    if (!given) {
      Reject("the partition column '{}' is missing. Give it, or name the partitions in {}.", field->name(),
             option::kPartitionsToDelete);
    }
    columns.push_back(Conform(given, *field, input.origin));
  }
  std::vector<PartitionRows> partitions = generator.Partition(*arrow::Table::Make(arrow::schema(fields), columns));
  ReuseStoredFolders(table, partitions);
  CheckPartitionFolders(table, partitions);
  for (PartitionRows& partition : partitions) partition.rows.clear();
  return partitions;
}

void CheckNoKeyIsKept(const hudi::Snapshot& table, const KeyBatch& batch, const std::vector<GroupRows>& located,
                      const std::set<std::string>& replaced) {
  for (const GroupRows& group : located) {
    const std::optional<FileSlice> slice = table.FindSlice(group.partition, group.file_id);
    if (!slice || replaced.contains(group.partition)) continue;
    const std::vector<int64_t> live = hudi::FindLiveKeys(table, *slice, hudi::WantedKeys(batch.keys, group.rows));
    if (live.empty()) continue;
    Reject(
        "the key '{}' is stored in the partition '{}', which this write does not replace, and the table's index is "
        "global. Delete that row first, or upsert.",
        batch.keys[live[0]], group.partition);
  }
}

Overwrite::Overwrite(const TableSite& site, Operation operation, const std::set<std::string>& partitions,
                     const WriteIndexTraits& index) {
  const hudi::Snapshot& table = site.table();
  if (operation == Operation::kInsertOverwriteTable) {
    slices_ = table.AllSlices();
  } else {
    for (const std::string& partition : partitions)
      std::ranges::move(table.Slices(partition), std::back_inserter(slices_));
  }
  const GroupSet clustered = GroupsAwaitingClustering(table.timeline());
  for (const FileSlice& slice : slices_) {
    if (clustered.contains({slice.partition, slice.file_id}))
      FailAwaitingClustering(table, slice.partition, slice.file_id);
  }
  if (index.assigns_groups) buckets_.emplace(table, site.options().at(option::kIndex), slices_);
  const auto cost_of = [](const FileSlice& slice) {
    return Cost{.streamed_bytes = slice.logs.empty() ? 1 : hudi::SizeOf(slice)};
  };
  for (const int64_t rows : kCountRows.Run(site, CutIntoTasks(slices_, cost_of))) rows_ += rows;
}

void Overwrite::Redirect(TaskOutline& task) const {
  if (buckets_) task.file_id = buckets_->IdFor(task.partition, task.file_id);
  task.slice.reset();
  task.to_log = false;
}

void Overwrite::AddTo(Transaction& transaction, const std::string& instant, hudi::CommitMetadata& commit) {
  for (const FileSlice& slice : slices_) commit.replaced[slice.partition].push_back(slice.file_id);
  if (buckets_) buckets_->StoreRings(transaction, instant);
}

void Overwrite::Committed(Storage& table) const {
  if (buckets_) buckets_->MarkRings(table);
}

void AddOverwriteJobs(Jobs& jobs) { kCountRows.AddTo(jobs); }

}  // namespace lakedex
