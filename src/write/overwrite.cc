#include "write/overwrite.h"

#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "base/conform.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hudi/live_keys.h"
#include "source/hudi/ordering.h"
#include "write/external_index.h"
#include "write/option_catalog.h"
#include "write/partition_folders.h"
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

  const arrow::FieldVector fields = hudi::ColumnsHolding(*table.schema(), generator.partition_fields);
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : fields) {
    const ColumnPtr given = input.rows->GetColumnByName(field->name());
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

Overwrite::Overwrite(const hudi::Snapshot& table, Operation operation, const KeyBatch& batch, const Options& options,
                     const WriteIndexTraits& index)
    : table_(table), is_whole_table_(operation == Operation::kInsertOverwriteTable) {
  if (is_whole_table_) slices_ = table.AllSlices();
  for (const PartitionRows& partition : batch.partitions) {
    if (!is_whole_table_) std::ranges::move(table.Slices(partition.partition), std::back_inserter(slices_));
  }
  const GroupSet clustered = GroupsAwaitingClustering(table.timeline());
  for (const FileSlice& slice : slices_) {
    if (clustered.contains({slice.partition, slice.file_id}))
      FailAwaitingClustering(table, slice.partition, slice.file_id);
  }
  if (index.assigns_groups) buckets_.emplace(table, options.at(option::kIndex), slices_);

  if (OpenExternalIndex(table, options)) keys_.resize(slices_.size());
  std::vector<int64_t> rows(slices_.size());
  ParallelFor(slices_.size(), [&](size_t i) {
    if (keys_.empty() && slices_[i].logs.empty()) {
      rows[i] = pq::File(table.storage(), slices_[i].base->path).rows();
      return;
    }
    const ColumnPtr keys = hudi::ReadLiveKeys(table, slices_[i]);
    rows[i] = keys->length();
    if (!keys_.empty()) keys_[i] = keys;
  });
  rows_ = std::reduce(rows.begin(), rows.end());
}

Locations Overwrite::Locate(WriteIndex& index, const KeyBatch& batch) const {
  if (batch.keys.empty() || (!buckets_ && (!index.traits().global || is_whole_table_))) return {};
  Locations located = index.Locate(batch);
  for (GroupRows& group : located.groups) {
    if (buckets_) {
      group.file_id = buckets_->IdFor(group.partition, group.file_id);
    } else if (std::ranges::count(batch.partitions, group.partition, &PartitionRows::partition) == 0) {
      CheckNotKept(group, batch);
    }
  }
  if (!buckets_) located.groups.clear();
  return located;
}

void Overwrite::CheckNotKept(const GroupRows& group, const KeyBatch& batch) const {
  const std::optional<FileSlice> slice = table_.FindSlice(group.partition, group.file_id);
  if (!slice) return;
  const std::vector<int64_t> live = hudi::FindLiveKeys(table_, *slice, hudi::WantedKeys(batch.keys, group.rows));
  if (live.empty()) return;
  Reject(
      "row {}: the key '{}' is stored in the partition '{}', which this write does not replace, and the table's index "
      "is global. Delete that row first, or upsert.",
      live[0] + 1, batch.keys[live[0]], group.partition);
}

void Overwrite::AddTo(Transaction& transaction, const std::string& instant, hudi::CommitMetadata& commit,
                      std::vector<GroupChange>& changes) {
  for (const FileSlice& slice : slices_) commit.replaced[slice.partition].push_back(slice.file_id);
  for (size_t i = 0; i < keys_.size(); ++i)
    AppendViews(*keys_[i], changes.emplace_back(slices_[i].partition, slices_[i].file_id).removed);
  if (buckets_) buckets_->StoreRings(transaction, instant);
}

void Overwrite::Committed() const {
  if (buckets_) buckets_->MarkRings(table_.storage());
}

}  // namespace lakedex
