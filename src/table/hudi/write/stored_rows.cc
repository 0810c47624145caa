#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "base/columns.h"
#include "base/parallel.h"
#include "format/parquet/column_access.h"
#include "format/parquet/file.h"
#include "lakedex/file_group.h"
#include "lakedex/source.h"
#include "lakedex/write_index.h"
#include "source/ordering.h"
#include "table/hudi/snapshot/folded_logs.h"
#include "table/hudi/snapshot/live_keys.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/writable_snapshot.h"
#include "write_index/key_search.h"

namespace lakedex::hudi {
namespace {

/// Gives each stored row the record of the logs that has the last word on it, as MergeLogs() would.
class LoggedRecords {
 public:
  LoggedRecords(const FoldedLogs& logs, const WantedKeys& wanted) : logs_(logs) {
    if (logs.has_positions()) return;
    for (const int64_t record : logs.survivors()) {
      if (const int64_t row = wanted.RowOf(logs.keys()[record]); row >= 0) by_row_[row] = record;
    }
  }

  /// Negative if there is none. A record that goes by key changes only the first copy.
  int64_t Take(const StoredRow& stored) {
    if (!logs_.has_positions()) {
      const auto found = by_row_.extract(stored.row);
      return found ? found.mapped() : -1;
    }
    const auto found = std::ranges::lower_bound(logs_.survivors(), stored.position, {},
                                                [&](int64_t record) { return logs_.PositionOf(record); });
    return found != logs_.survivors().end() && logs_.PositionOf(*found) == stored.position ? *found : -1;
  }

  /// The rows that only the logs hold, with their records, once Take() has had those of the base file.
  const std::unordered_map<int64_t, int64_t>& rest() const { return by_row_; }

 private:
  const FoldedLogs& logs_;
  std::unordered_map<int64_t, int64_t> by_row_;
};

bool HasDoubledKey(std::vector<int64_t> rows) {
  std::ranges::sort(rows);
  return std::ranges::adjacent_find(rows) != rows.end();
}

}  // namespace

StoredRows WriteSnapshot::ReadStored(const FileSlice& slice, const KeyBatch& batch, const GroupRows& located,
                                     std::span<const std::string> ordering) const {
  const FoldedLogs logs(*this, slice);
  const WantedKeys wanted =
      located.positions.empty() || !logs.has_positions() ? WantedKeys(batch.keys, located.rows) : WantedKeys();
  const std::vector<std::string> fields =
      logs.survivors().empty() ? std::vector(ordering.begin(), ordering.end()) : config().ordering_fields();
  KeyMatches matches;
  Ordering in_base;
  if (slice.base) {
    const std::unique_ptr<pq::File> base = OpenBaseFile(*this, slice);
    matches = located.positions.empty() ? FindKeys(*this, *base, wanted) : KeyMatches{located.rows, located.positions};
    in_base = Ordering::Read(*base, *schema(), fields, matches.positions);
  }
  // Hudi's readers apply a logged row to one copy of a doubled key only.
  StoredRows stored = {.ordering = in_base,
                       .needs_base_file = config().is_merge_on_read() && HasDoubledKey(matches.rows)};
  for (size_t i = 0; i < matches.rows.size(); ++i) stored.rows.push_back({matches.rows[i], matches.positions[i]});
  if (logs.survivors().empty()) return stored;

  // Hudi 1.0 fails on a row that is logged after an unconditional delete of its key.
  const bool deletes_bar_keys = config().version() < 9 && !(config().is_version_6() && fields.empty());
  LoggedRecords records(logs, wanted);
  std::vector<int64_t> highest;  // Of the logs' ordering values, followed by those in the base file.
  for (int64_t i = 0; StoredRow& old : stored.rows) {
    const int64_t record = records.Take(old);
    old.is_live = record < 0 || !logs.IsDelete(record) || !logs.Beats(record, in_base, i);
    old.bars_key = record >= 0 && deletes_bar_keys && logs.IsUnconditional(record);
    highest.push_back(record >= 0 && !fields.empty() && logs.ordering().Replaces(record, in_base, i)
                          ? record
                          : std::ssize(logs.keys()) + i);
    ++i;
  }
  std::vector<StoredRow> logged;
  for (const auto& [row, record] : records.rest())
    logged.push_back(
        {row, LoggedPosition(record), !logs.IsDelete(record), deletes_bar_keys && logs.IsUnconditional(record)});
  std::ranges::sort(logged, {}, &StoredRow::position);
  stored.rows.insert(stored.rows.begin(), logged.begin(), logged.end());
  const auto logged_records = std::views::transform(logged, [](const StoredRow& old) { return -1 - old.position; });
  highest.insert(highest.begin(), logged_records.begin(), logged_records.end());
  if (!fields.empty()) stored.ordering = logs.ordering().Take(slice.base ? in_base : logs.ordering(), highest);
  return stored;
}

TablePtr WriteSnapshot::ReadRows(const FileSlice& slice, std::span<const int64_t> positions,
                                 const SchemaPtr& columns) const {
  const auto base = OpenBaseFile(*this, slice);
  const RowChanges logged = ReadLogChanges(*this, slice, base.get(), columns);
  std::unordered_map<int64_t, int64_t> logged_rows;
  for (const int64_t position : logged.added_positions) logged_rows.emplace(position, std::ssize(logged_rows));
  std::vector<int64_t> in_base;
  std::vector<int64_t> rows;  // Of the logged rows, followed by those of `in_base`.
  for (const int64_t position : positions) {
    const auto found = logged_rows.find(position);
    rows.push_back(found != logged_rows.end() ? found->second : std::ssize(logged_rows) + std::ssize(in_base));
    if (found == logged_rows.end()) in_base.push_back(position);
  }
  std::vector<ColumnPtr> values = ParallelMap(columns->fields(), [&](const FieldPtr& field) {
    ColumnPtr column = logged.added->GetColumnByName(field->name());
    if (!in_base.empty()) column = JoinColumns(std::array{column, pq::ReadAt(*base, field, in_base)}, field->type());
    return TakeRows(column, rows);
  });
  return arrow::Table::Make(columns, std::move(values), std::ssize(positions));
}

}  // namespace lakedex::hudi
