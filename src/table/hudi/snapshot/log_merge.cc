#include "table/hudi/snapshot/log_merge.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "format/parquet/column_access.h"
#include "format/parquet/stored_bounds.h"
#include "table/hudi/snapshot/folded_logs.h"
#include "table/hudi/snapshot/live_keys.h"
#include "write_index/key_search.h"

namespace lakedex::hudi {
namespace {

/// The surviving records that meet a row of the base file, and where.
KeyMatches MatchBase(const Snapshot& table, const FoldedLogs& logs, const pq::File& base) {
  if (!logs.has_positions()) return FindKeys(table, base, WantedKeys(logs.keys(), logs.survivors()));
  KeyMatches matches = {logs.survivors()};
  for (const int64_t record : matches.rows) matches.positions.push_back(logs.PositionOf(record));
  if (!matches.positions.empty() && (matches.positions.front() < 0 || matches.positions.back() >= base.rows())) {
    Fail(ErrorKind::kCorrupt, "a log of {} changes a row that the file does not have", base.name());
  }
  return matches;
}

/// One row that no row of the group outranks; absent unless the statistics give an exact one.
std::optional<Ordering> HighestOrdering(const pq::File& base, const pq::RowGroup& group, const arrow::Schema& schema,
                                        std::span<const std::string> fields) {
  const FieldPtr field = fields.size() == 1 ? schema.GetFieldByName(fields[0]) : nullptr;
  const bool is_whole_number =
      field && (arrow::is_integer(field->type()->id()) || arrow::is_temporal(field->type()->id()));
  const int leaf = is_whole_number ? base.layout()->FindLeaf(fields[0]) : -1;
  const auto max = leaf < 0 ? nullptr : pq::ChunkBounds(base, group, leaf).max;
  if (!max || !max->type->Equals(field->type())) return std::nullopt;
  return Ordering({Unwrap(arrow::MakeArrayFromScalar(*max, 1))});
}

/// Whether each match's record prevails over its row. A log is mostly newer than all of the base file, and then the
/// statistics say so without a page being read.
std::vector<bool> Outcomes(const Snapshot& table, const FoldedLogs& logs, const pq::File& base,
                           const KeyMatches& matches) {
  const std::vector<std::string> fields = table.config().ordering_fields();
  std::vector<size_t> unsure;
  std::vector<int64_t> positions;
  size_t match = 0;
  for (const pq::RowGroup& group : base.row_groups()) {
    const std::optional<Ordering> highest = HighestOrdering(base, group, *table.schema(), fields);
    for (; match < matches.rows.size() && matches.positions[match] < group.first_row + group.rows; ++match) {
      if (highest && logs.Beats(matches.rows[match], *highest, 0)) continue;
      unsure.push_back(match);
      positions.push_back(matches.positions[match]);
    }
  }
  const Ordering stored = Ordering::Read(base, *table.schema(), fields, positions);
  std::vector<bool> prevails(matches.rows.size(), true);
  for (int64_t i = 0; i < std::ssize(unsure); ++i) prevails[unsure[i]] = logs.Beats(matches.rows[unsure[i]], stored, i);
  return prevails;
}

/// Surviving records that become rows, and the rows of the base file that they meet, if any.
struct Meetings {
  std::vector<int64_t> records;
  std::vector<int64_t> positions;
  std::vector<bool> base_wins;
};

/// One column of the merged rows. Each value is the winner's, or else that of the best loser that has one.
ColumnPtr FillColumn(const FoldedLogs& logs, const pq::File* base, const GapRule& rule, const Meetings& met,
                     const FieldPtr& field) {
  std::vector<int64_t> donors = logs.DonorsOf(met.records, field->name());
  std::vector<size_t> asking;
  std::vector<int64_t> positions;
  for (size_t i = 0; i < met.positions.size(); ++i) {
    if (donors[i] >= 0 && !met.base_wins[i]) continue;
    asking.push_back(i);
    positions.push_back(met.positions[i]);
  }
  const ColumnPtr stored = positions.empty() ? NullColumn(field->type(), 0) : pq::ReadAt(*base, field, positions);
  const std::vector<bool> gaps = rule.Find(*stored);
  std::vector<int64_t> rows = Sequence(std::ssize(donors));  // Of the logged values, followed by the stored ones.
  for (size_t i = 0; i < asking.size(); ++i) {
    if (gaps.empty() || !gaps[i] || donors[asking[i]] < 0)
      rows[asking[i]] = std::ssize(donors) + static_cast<int64_t>(i);
  }
  for (size_t i = 0; i < donors.size(); ++i) donors[i] = donors[i] < 0 ? met.records[i] : donors[i];
  return TakeRows(JoinColumns(std::array{logs.Take(donors, arrow::schema({field}))->column(0), stored}, field->type()),
                  rows);
}

TablePtr MergedRows(const Snapshot& table, const FoldedLogs& logs, const pq::File* base, const Meetings& met,
                    const SchemaPtr& columns) {
  if (!logs.has_gaps() || met.records.empty()) return logs.Take(met.records, columns);
  const GapRule rule = table.config().gap_rule();
  return arrow::Table::Make(
      columns,
      ParallelMap(columns->fields(), [&](const FieldPtr& field) { return FillColumn(logs, base, rule, met, field); }),
      std::ssize(met.records));
}

/// Whether a logged row that loses to the base file's still fills its gaps.
bool LosersFillGaps(const TableConfig& config) {
  const GapRule rule = config.gap_rule();
  return rule.kind == GapRule::Kind::kNulls || (rule.is_on() && config.version() >= 9);
}

}  // namespace

MergedLogs MergeLogs(const Snapshot& table, const FileSlice& slice, const pq::File* base, const SchemaPtr& columns) {
  const FoldedLogs logs(table, slice, columns->fields());
  MergedLogs edit;
  Meetings met;
  const bool losers_fill = LosersFillGaps(table.config());
  std::vector<bool> is_matched(logs.keys().size());
  if (base != nullptr && !logs.survivors().empty()) {
    const KeyMatches matches = MatchBase(table, logs, *base);
    const std::vector<bool> prevails = Outcomes(table, logs, *base, matches);
    for (int64_t i = 0; i < std::ssize(matches.rows); ++i) {
      const int64_t record = matches.rows[i];
      if (is_matched[record]) continue;  // As in Hudi, a record changes only the first copy of a doubled key.
      is_matched[record] = true;
      if (logs.IsDelete(record) && prevails[i]) edit.deleted.push_back(matches.positions[i]);
      if (logs.IsDelete(record) || (!prevails[i] && !losers_fill)) continue;
      met.records.push_back(record);
      met.positions.push_back(matches.positions[i]);
      met.base_wins.push_back(!prevails[i]);
    }
  }
  edit.appended_records = logs.survivors();
  std::erase_if(edit.appended_records, [&](int64_t record) { return is_matched[record] || logs.IsDelete(record); });
  edit.replacements = MergedRows(table, logs, base, met, columns);
  edit.replaced = std::move(met.positions);
  edit.appended = MergedRows(table, logs, base, {edit.appended_records}, columns);
  return edit;
}

RowChanges ReadLogChanges(const Snapshot& table, const FileSlice& slice, const pq::File* base,
                          const SchemaPtr& columns) {
  MergedLogs edit = MergeLogs(table, slice, base, columns);
  RowChanges changes = {.added = Unwrap(arrow::ConcatenateTables(
                            {ConformStored(*edit.replacements, columns), ConformStored(*edit.appended, columns)}))};
  std::ranges::merge(edit.replaced, edit.deleted, std::back_inserter(changes.deleted));
  changes.added_positions = std::move(edit.replaced);
  std::ranges::transform(edit.appended_records, std::back_inserter(changes.added_positions), LoggedPosition);
  return changes;
}

}  // namespace lakedex::hudi
