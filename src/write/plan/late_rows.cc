#include "write/plan/late_rows.h"

namespace lakedex {
namespace {

bool GoesByOrdering(const BatchRules& rules) {
  return rules.settings.operation == Operation::kUpsert && !rules.format->ordering.empty() &&
         rules.columns.kind != WriteInput::Kind::kMatches;
}

std::string_view ScopeOf(const BatchRules& rules, const PartitionRows& partition) {
  return rules.traits.global || rules.by_key_alone ? "" : std::string_view(partition.partition);
}

}  // namespace

std::vector<ArrayPtr> OrderingColumns(const BatchRules& rules, const Batch& batch) {
  std::vector<ArrayPtr> columns;
  for (const std::string& field : rules.format->ordering) {
    const ColumnPtr column = FindColumn(*batch.rows, field);
    columns.push_back(column ? Contiguous(*column) : nullptr);
  }
  return columns;
}

std::string RememberDeletes(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch) {
  std::string records;
  if (batch.deletes.empty() || !GoesByOrdering(rules)) return records;
  const std::vector<ArrayPtr> ordering = OrderingColumns(rules, batch);
  const Ledger& ledger = table.ledger();
  for (const PartitionRows& partition : batch.keys.partitions) {
    for (const int64_t row : partition.rows) {
      if (batch.IsDelete(row))
        ledger.Remember(KeyHash::Of(ScopeOf(rules, partition), batch.keys.keys[row]), RankOfOrdering(ordering, row),
                        records);
    }
  }
  return records;
}

std::vector<bool> FindLateRows(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch) {
  if (!GoesByOrdering(rules) || !table.ledger().has_deletes()) return {};
  const Ledger& ledger = table.ledger();
  const std::vector<ArrayPtr> ordering = OrderingColumns(rules, batch);
  std::vector<DeleteQuery> queries;
  std::vector<int64_t> rows;
  for (const PartitionRows& partition : batch.keys.partitions) {
    for (const int64_t row : partition.rows) {
      const std::string rank = RankOfOrdering(ordering, row);
      if (batch.IsDelete(row) || !ledger.MayReach(rank)) continue;
      // A delete that went by its key alone holds in every partition.
      for (const std::string_view scope : {std::string_view(partition.partition), std::string_view()}) {
        queries.push_back({KeyHash::Of(scope, batch.keys.keys[row]), rank});
        rows.push_back(row);
      }
    }
  }
  std::vector<bool> is_late;
  for (size_t i = 0; const std::string& rank : ledger.FindDeletes(queries)) {
    if (CompareRanks(rank, queries[i].rank) > 0) {
      is_late.resize(batch.keys.keys.size());
      is_late[rows[i]] = true;
    }
    ++i;
  }
  return is_late;
}

}  // namespace lakedex
