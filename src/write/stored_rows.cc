#include "write/stored_rows.h"

#include "format/parquet/file.h"
#include "source/hudi/key_search.h"

namespace lakedex {

std::vector<StoredRow> FindStoredRows(const hudi::Snapshot& table, const FileSlice& slice, const Batch& batch,
                                      const GroupRows& located) {
  const pq::File base(table.storage(), slice.base->path);
  hudi::KeyMatches matches = {located.rows, located.positions};
  if (located.positions.empty()) matches = hudi::FindKeys(base, hudi::WantedKeys(batch.keys.keys, located.rows));
  const auto stored = hudi::Ordering::Read(base, *batch.rows->schema(), batch.ordering_fields, matches.positions);
  std::vector<StoredRow> found;
  for (int64_t i = 0; i < std::ssize(matches.rows); ++i) {
    found.push_back({matches.rows[i], matches.positions[i], true, batch.ordering.Replaces(matches.rows[i], stored, i)});
  }
  return found;
}

bool MayHaveLoggedDeletes(const hudi::Snapshot& /*table*/, const FileSlice& slice) { return !slice.logs.empty(); }

}  // namespace lakedex
