#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lakedex {

/// What the write index did to find the keys, in data files.
struct LookupStats {
  int64_t files_considered = 0;
  int64_t files_pruned_by_range = 0;
  int64_t files_pruned_by_filter = 0;
  int64_t files_read = 0;
};

/// The outcome of a write. By the time it is returned, the commit is on disk.
struct Commit {
  std::optional<std::string> instant;  ///< Absent if there was nothing to change.
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t stale = 0;  ///< Rows that lost to a stored row with a higher precombine value.
  /// Merge-on-read: those of `updated` that were logged without reading the stored row, and so may prove stale or new.
  int64_t unchecked = 0;

  int64_t files_written = 0;
  int64_t files_spliced = 0;
  int64_t bytes_written = 0;
  int64_t bytes_copied = 0;  ///< The part of `bytes_written` taken from older files without encoding it again.
  LookupStats lookup;
  std::vector<std::pair<std::string, double>> stage_seconds;  ///< In the order the stages ran.
  std::vector<std::string> warnings;
};

/// The outcome of a table service, such as cleaning.
struct ServiceResult {
  std::optional<std::string> instant;  ///< Absent if there was nothing to do.
  int64_t files_written = 0;
  int64_t files_deleted = 0;
};

/// A completed Hudi action, a Delta commit or an Iceberg snapshot.
struct HistoryEntry {
  std::string instant;
  std::string completed_at;
  std::string action;     ///< Hudi's name: commit, deltacommit, replacecommit, clean, rollback...
  std::string operation;  ///< upsert, insert, bulk_insert, delete...; for a service, the action again.
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t files_written = 0;
  int64_t bytes_written = 0;
};

}  // namespace lakedex
