#include "source/hudi/log_merge.h"

#include <algorithm>

#include "base/errors.h"
#include "source/hudi/folded_logs.h"
#include "source/hudi/key_search.h"

namespace lakedex::hudi {
namespace {

/// The surviving records that meet a row of the base file, and where.
KeyMatches MatchBase(const FoldedLogs& logs, const pq::File& base) {
  if (!logs.has_positions()) return FindKeys(base, WantedKeys(logs.keys(), logs.survivors()));
  KeyMatches matches = {logs.survivors()};
  for (const int64_t record : matches.rows) matches.positions.push_back(logs.PositionOf(record));
  if (!matches.positions.empty() && (matches.positions.front() < 0 || matches.positions.back() >= base.rows())) {
    Fail(ErrorKind::kCorrupt, "a log of {} changes a row that the file does not have", base.name());
  }
  return matches;
}

}  // namespace

pq::Edit MergeLogs(const Snapshot& table, const FileSlice& slice, const pq::File* base, const SchemaPtr& columns) {
  const FoldedLogs logs(table, slice, columns->fields());
  pq::Edit edit;
  std::vector<int64_t> replacements;
  std::vector<bool> is_matched(logs.keys().size());
  if (base != nullptr && !logs.survivors().empty()) {
    const KeyMatches matches = MatchBase(logs, *base);
    const Ordering stored = Ordering::Read(*base, *table.schema(), table.config().ordering_fields(), matches.positions);
    for (int64_t i = 0; i < std::ssize(matches.rows); ++i) {
      const int64_t record = matches.rows[i];
      if (is_matched[record]) continue;  // As in Hudi, a record changes only the first copy of a doubled key.
      is_matched[record] = true;
      if (!logs.Beats(record, stored, i)) continue;
      (logs.IsDelete(record) ? edit.deleted : edit.replaced).push_back(matches.positions[i]);
      if (!logs.IsDelete(record)) replacements.push_back(record);
    }
  }
  std::vector<int64_t> appended = logs.survivors();
  std::erase_if(appended, [&](int64_t record) { return is_matched[record] || logs.IsDelete(record); });
  edit.replacements = logs.Take(replacements, columns);
  edit.appended = logs.Take(appended, columns);
  return edit;
}

}  // namespace lakedex::hudi
