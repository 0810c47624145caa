#include "write/plan/event_outcomes.h"

#include <algorithm>

#include "base/parallel.h"
#include "write/core/find_faults.h"

namespace lakedex {
namespace {

std::vector<PartitionRows> CheckedPartitions(const BatchRules& rules, const arrow::Table& rows) {
  for (int i = 0; const FieldPtr& field : rules.format->schema.arrow->fields()) {
    if (HasForbiddenNull(*rows.column(i++), *field))
      Reject("'{}' has a null, which the table does not allow", field->name());
  }
  for (const std::string& field : rules.format->combining) {
    const ColumnPtr column = FindColumn(rows, field);
    if (column && column->null_count() > 0) Reject("it has a null in the precombine column '{}'", field);
  }
  std::vector<PartitionRows> partitions = rules.format->Partition(rows);
  rules.format->CheckPartitions(partitions);
  return partitions;
}

/// The stored rows whose keys are in the new batch, by the first row that has each there.
StoredRows Renumbered(const StoredRows& stored, std::span<const int64_t> new_rows) {
  StoredRows kept = {.needs_base_file = stored.needs_base_file};
  std::vector<int64_t> places;
  for (int64_t place = 0; StoredRow old : stored.rows) {
    old.row = new_rows[old.row];
    if (old.row >= 0) {
      kept.rows.push_back(old);
      places.push_back(place);
    }
    ++place;
  }
  kept.ordering = stored.ordering.Take(stored.ordering, places);
  return kept;
}

}  // namespace

TablePtr TakePicks(const arrow::Table& pool, std::span<const Picks* const> picks) {
  std::vector<ColumnPtr> columns(pool.num_columns());
  ParallelFor(columns.size(), [&](size_t column) {
    std::vector<int64_t> rows;
    for (const Picks* row : picks) rows.push_back((*row)[column]);
    columns[column] = TakeRows(pool.column(static_cast<int>(column)), rows);
  });
  return arrow::Table::Make(pool.schema(), std::move(columns), std::ssize(picks));
}

AddressedRows AddressOutcomes(const BatchRules& rules, const EventLog& events, const Batch& given,
                              const EventPool& pool, std::span<const KeyOutcome> outcomes) {
  std::vector<const Picks*> live;
  std::vector<std::string_view> lines;
  for (const KeyOutcome& outcome : outcomes) {
    if (outcome.row.empty()) continue;
    live.push_back(&outcome.row);
    lines.push_back(events.rows[outcome.last_row].line);
  }
  const TablePtr rows = TakePicks(*pool.rows(), live);
  KeyBatch placed = {.keys = lines};
  BlameLines(lines, [&](int64_t first, int64_t count) {
    placed.partitions = CheckedPartitions(rules, *rows->Slice(first, count));
  });
  const std::vector<const std::string*> partitions = PartitionsByRow(placed);

  AddressedRows out;
  Batch& batch = out.batch;
  const std::vector<MatchedGroup>& groups = pool.matches().groups;
  std::map<size_t, int64_t> files;
  std::map<std::string_view, std::vector<int64_t>> by_partition;
  std::vector<int64_t> values;  // Of `rows`, which a row of nulls follows.
  std::vector<int64_t> keys;
  std::vector<int64_t> new_rows(given.keys.keys.size(), -1);
  const auto add = [&](int64_t key, const EventPool::Copy* copy, int64_t row) {
    if (new_rows[key] < 0) new_rows[key] = std::ssize(keys);
    by_partition[row < 0 ? groups[copy->group].located.partition : *partitions[row]].push_back(std::ssize(keys));
    keys.push_back(key);
    values.push_back(row < 0 ? rows->num_rows() : row);
    batch.deletes.push_back(row < 0);
    if (copy != nullptr && files.emplace(copy->group, files.size()).second)
      batch.files.push_back(*groups[copy->group].slice);
    batch.addresses.push_back(copy != nullptr ? RowAddress{files.at(copy->group), copy->position} : RowAddress());
  };
  for (int64_t next = 0; const KeyOutcome& outcome : outcomes) {
    const int64_t row = outcome.row.empty() ? -1 : next++;
    const std::vector<EventPool::Copy>& copies = pool.CopiesOf(outcome.key);
    if (copies.empty()) {
      if (row >= 0) add(outcome.key, nullptr, row);
      continue;
    }
    const EventPool::Copy* kept = &*std::find_if(copies.begin(), copies.end() - 1, [&](const EventPool::Copy& copy) {
      return row >= 0 && groups[copy.group].located.partition == *partitions[row];
    });
    for (const EventPool::Copy& copy : copies) add(outcome.key, &copy, &copy == kept ? row : -1);
  }
  batch.rows = TakeRows(*Unwrap(arrow::ConcatenateTables({rows, pool.rows()->Slice(pool.null_row(), 1)})), values);
  batch.key_column = TakeRows(given.key_column, keys);
  AppendViews(*batch.key_column, batch.keys.keys);
  for (auto& [partition, listed] : by_partition)
    batch.keys.partitions.push_back({std::string(partition), std::move(listed)});
  batch.ordering = Ordering(*batch.rows, rules.format->ordering);
  for (const auto& [group, file] : files)
    out.known[{groups[group].located.partition, groups[group].located.file_id}] =
        Renumbered(*groups[group].stored, new_rows);
  return out;
}

}  // namespace lakedex
