#include "write/plan/key_scope.h"

#include "write/plan/match.h"
#include "write/prepare/combine.h"
#include "write_index/key_search.h"

namespace lakedex {

namespace {

bool AsksScope(const BatchRules& rules, const Batch& batch) {
  return rules.shape.doubts_key_scope && rules.looks_up && !rules.by_key_alone && batch.has_partitions;
}

}  // namespace

void CheckKeyScopeWithin(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch) {
  if (!AsksScope(rules, batch) || batch.keys.partitions.size() < 2) return;
  const std::vector<const std::string*> partitions = PartitionsByRow(batch.keys);
  const std::vector<int64_t> first_rows = FirstRowsOfKeys(batch.keys, /*across_partitions=*/true);
  for (const auto& [partition, rows] : batch.keys.partitions) {
    for (const int64_t row : rows) {
      const int64_t first = first_rows[row];
      if (*partitions[first] != partition && !batch.IsDelete(row) && !batch.IsDelete(first))
        return table.CheckKeyMayRepeat(batch.keys.keys[row], partition, *partitions[first]);
    }
  }
}

void CheckKeyScope(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch,
                   const Resolution& resolution) {
  if (!AsksScope(rules, batch)) return;
  CheckKeyScopeWithin(table, rules, batch);
  // The rows that changed a stored one have found their key where they looked for it.
  std::vector<bool> is_found(batch.keys.keys.size());
  for (const GroupChanges& changes : resolution.groups) {
    for (const RowsAt* found : {&changes.updates, &changes.deletes}) {
      for (const int64_t row : found->rows) is_found[row] = true;
    }
  }
  const std::vector<const std::string*> partitions = PartitionsByRow(batch.keys);
  KeyBatch sought = batch.keys;
  for (auto& [partition, rows] : sought.partitions) std::erase_if(rows, [&](int64_t row) { return is_found[row]; });
  std::erase_if(sought.partitions, [](const PartitionRows& partition) { return partition.rows.empty(); });
  if (sought.partitions.empty()) return;
  sought = WithFirstRows(sought, FirstRowsOfKeys(sought, /*across_partitions=*/true));

  for (const GroupRows& group : SearchFiles(table, sought, /*is_global=*/true, /*prunes=*/true).groups) {
    const std::optional<FileSlice> slice = table.FindSlice(group.partition, group.file_id);
    if (!slice) continue;
    for (const StoredRow& old : table.ReadStored(*slice, sought, group, {}).rows) {
      if (old.is_live && *partitions[old.row] != group.partition)
        return table.CheckKeyMayRepeat(batch.keys.keys[old.row], *partitions[old.row], group.partition);
    }
  }
}

}  // namespace lakedex
