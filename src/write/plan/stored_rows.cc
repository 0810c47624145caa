#include "write/plan/stored_rows.h"

#include <algorithm>
#include <unordered_map>

#include "format/parquet/file.h"
#include "source/hudi/keys/key_search.h"
#include "source/hudi/log/folded_logs.h"
#include "source/hudi/meta_columns.h"

namespace lakedex {
namespace {

/// For each row of the batch whose key the logs mention, the record that has the last word on it.
std::unordered_map<int64_t, int64_t> LoggedRecords(const hudi::FoldedLogs& logs, const Batch& batch,
                                                   const GroupRows& located) {
  std::unordered_map<int64_t, int64_t> record_of;
  if (logs.survivors().empty()) return record_of;
  const hudi::WantedKeys wanted(batch.keys.keys, located.rows);
  for (const int64_t record : logs.survivors()) {
    if (const int64_t row = wanted.RowOf(logs.keys()[record]); row >= 0) record_of[row] = record;
  }
  return record_of;
}

}  // namespace

std::vector<StoredRow> FindStoredRows(const hudi::Snapshot& table, const FileSlice& slice, const Batch& batch,
                                      const GroupRows& located) {
  const hudi::FoldedLogs logs(table, slice);
  std::unordered_map<int64_t, int64_t> record_of = LoggedRecords(logs, batch, located);
  const auto yields_to = [&](int64_t row, int64_t record) {
    if (table.config().is_version_6() && table.config().ordering_fields().empty()) return true;
    // Hudi 1.0 fails on a row that is logged after an unconditional delete of its key.
    if (logs.IsUnconditional(record)) return table.config().version() >= 9;
    return batch.ordering.Replaces(row, logs.ordering(), record);
  };

  std::vector<StoredRow> found;
  if (slice.base) {
    const pq::File base(table.storage(), slice.base->path);
    const hudi::KeyMatches matches = located.positions.empty()
                                         ? hudi::FindKeys(table, base, hudi::WantedKeys(batch.keys.keys, located.rows))
                                         : hudi::KeyMatches{located.rows, located.positions};
    const auto fields = record_of.empty() ? batch.ordering_fields : table.config().ordering_fields();
    const auto stored = hudi::Ordering::Read(base, *table.schema(), fields, matches.positions);
    for (int64_t i = 0; i < std::ssize(matches.rows); ++i) {
      StoredRow& old = found.emplace_back(StoredRow{matches.rows[i], matches.positions[i]});
      old.yields = batch.ordering.Replaces(old.row, stored, i);
      if (const auto logged = record_of.find(old.row); logged != record_of.end()) {
        old.is_live = !logs.IsDelete(logged->second) || !logs.Beats(logged->second, stored, i);
        old.yields = old.yields && yields_to(old.row, logged->second);
        record_of.erase(logged);
      }
    }
  }
  const auto in_base = std::ssize(found);
  for (const auto& [row, record] : record_of)
    found.push_back({row, -1, !logs.IsDelete(record), yields_to(row, record)});
  std::ranges::sort(found.begin() + in_base, found.end(), {}, &StoredRow::row);
  return found;
}

bool MayHaveLoggedDeletes(const hudi::Snapshot& table, const FileSlice& slice) {
  if (slice.logs.empty()) return false;
  const bool rows_may_delete = table.schema()->GetFieldIndex(hudi::kIsDeleted) >= 0;
  return rows_may_delete ||
         std::ranges::count(hudi::VisibleBlocks(table, slice), hudi::BlockType::kDelete, &hudi::LogBlock::type) > 0;
}

}  // namespace lakedex
