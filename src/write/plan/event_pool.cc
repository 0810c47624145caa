#include "write/plan/event_pool.h"

#include <algorithm>

#include "base/parallel.h"
#include "format/debezium/position.h"
#include "source/source_position.h"
#include "write/plan/departures.h"
#include "write/prepare/combine.h"

namespace lakedex {

EventPool::EventPool(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events, const Batch& batch,
                     std::span<const int64_t> first_rows)
    : null_row_(batch.rows->num_rows()),
      matches_(MatchByKey(table, rules, batch,
                          rules.Locate(table, WithFirstRows(batch.keys, first_rows), rules.by_key_alone),
                          /*checks_all=*/true)),
      copies_(first_rows.size()) {
  arrow::FieldVector fields;
  for (const FieldPtr& field : rules.format->schema.arrow->fields()) fields.push_back(field->WithNullable(true));
  const SchemaPtr schema = arrow::schema(std::move(fields));
  std::vector<TablePtr> parts = {PadRows(*batch.rows, schema), PadRows(*TableOf({NumberColumn({0})}), schema)};
  std::ranges::move(ReadStored(table, schema, NeedsByKey(rules, events, first_rows)), std::back_inserter(parts));
  int64_t count = 0;
  for (const TablePtr& part : parts) count += part->num_rows();
  for (const auto& [change, row] : FindDeparted(table, sought_changes_, schema)) {
    departed_[change] = count++;
    parts.push_back(row);
  }
  rows_ = Unwrap(arrow::ConcatenateTables(parts));
}

std::vector<EventPool::Need> EventPool::NeedsByKey(const BatchRules& rules, const EventLog& events,
                                                   std::span<const int64_t> first_rows) {
  std::vector<bool> has_gap(first_rows.size());
  for (const auto& [column, gaps] : events.gaps) {
    for (size_t row = 0; row < gaps.size(); ++row) has_gap[row] = has_gap[row] || gaps[row] != Gap::kNone;
  }
  for (size_t row = 0; const RowEvent& event : events.rows) {
    if (has_gap[row++] && event.kind == RowEvent::Kind::kCreate)
      sought_changes_.insert(debezium::ChangeOf(event.position));
  }
  const std::set<std::string_view> awaited = sought_changes_;
  sought_changes_.erase("");
  std::vector<Need> needs(first_rows.size());
  for (size_t row = 0; row < first_rows.size(); ++row) {
    const RowEvent& event = events.rows[row];
    const std::string_view change = debezium::ChangeOf(event.position);
    const bool is_newest = debezium::ComparePositions(event.position, events.source.newest) > 0;
    const bool goes_by_ordering = !rules.format->ordering.empty() && (!is_newest || events.source.newest.empty());
    const bool hands_on = event.deletes() && awaited.contains(change);

    Need& need = needs[first_rows[row]];
    need = std::max(need, has_gap[row] || hands_on || goes_by_ordering ? Need::kRow
                          : is_newest                                  ? Need::kNothing
                                                                       : Need::kPosition);
  }
  return needs;
}

std::vector<TablePtr> EventPool::ReadStored(const WritableSnapshot& table, const SchemaPtr& schema,
                                            std::span<const Need> needs) {
  struct Read {
    const FileSlice* slice = nullptr;
    SchemaPtr columns;
    std::vector<int64_t> positions;
  };
  const FieldPtr position = table.shape().schema ? table.shape().schema->GetFieldByName(kSourcePosition) : nullptr;
  std::vector<Read> reads;
  int64_t next_row = null_row_ + 1;
  for (size_t group = 0; group < matches_.groups.size(); ++group) {
    const MatchedGroup& matched = matches_.groups[group];
    for (const Need need : {Need::kNothing, Need::kPosition, Need::kRow}) {
      const bool is_read = need == Need::kRow || (need == Need::kPosition && position);
      std::vector<int64_t> positions;
      for (const StoredRow& old : matched.stored->rows) {
        if (!old.is_live || needs[old.row] != need) continue;
        copies_[old.row].push_back({group, old.position, is_read ? next_row++ : null_row_});
        if (is_read) positions.push_back(old.position);
      }
      if (!positions.empty())
        reads.push_back(
            {&*matched.slice, need == Need::kRow ? schema : arrow::schema({position}), std::move(positions)});
    }
  }
  return ParallelMap(reads, [&](const Read& read) {
    return PadRows(*table.ReadRows(*read.slice, read.positions, read.columns), schema);
  });
}

}  // namespace lakedex
