#pragma once

#include <chrono>
#include <cstdint>
#include <map>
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

/// What it took to remove rows from the table's past as well.
struct Erasure {
  std::string oldest_readable;          ///< No earlier commit can be read any more.
  int64_t commits_lost = 0;             ///< Those that could be read before.
  std::vector<std::string> savepoints;  ///< Deleted, since they kept old files.
  std::vector<std::string> indexes;     ///< Secondary ones that were built anew; or removed, if they had been dropped.
  int64_t files_rewritten = 0;
  int64_t files_deleted = 0;
};

/// The outcome of a write. By the time it is returned, the commit is on disk.
struct Commit {
  std::optional<std::string> instant;  ///< Absent if there was nothing to change.
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t stale = 0;  ///< Rows that were older than the stored row, or than its delete.
  /// Merge-on-read: rows logged without reading the stored row, which may prove updated, stale or new.
  int64_t unchecked = 0;
  int64_t set_aside = 0;  ///< Lines of a stream that went to its file of dead letters.
  bool replayed = false;  ///< The table has this write's transaction number already, so nothing was done.

  int64_t files_written = 0;
  int64_t files_spliced = 0;
  int64_t bytes_written = 0;
  int64_t bytes_copied = 0;  ///< The part of `bytes_written` taken from older files without encoding it again.
  LookupStats lookup;
  std::vector<std::pair<std::string, double>> stage_seconds;  ///< In the order the stages ran.
  std::vector<std::string> warnings;
  std::optional<Erasure> erasure;  ///< Of Table::Erase() alone.
};

/// What a table service, such as cleaning, did; after a dry run, what it would do.
struct ServiceResult {
  std::optional<std::string> instant;  ///< Absent if it added nothing to the timeline.
  int64_t files_written = 0;
  int64_t files_deleted = 0;
  std::vector<std::string> files;     ///< The data files that it deletes, reads to make new ones, or saves.
  std::vector<std::string> instants;  ///< Those that it archives or undoes.
};

/// A commit whose files are kept from cleaning, so that the table can be restored to it.
struct Savepoint {
  std::string instant;
  std::string comment;
  int64_t files = 0;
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
  /// When it completed. Absent if a Hudi table's instants are in a local time whose zone is not known.
  std::optional<std::chrono::system_clock::time_point> time;
  std::map<std::string, std::string> metadata;  ///< What its writer added, as by `lakedex.commit.metadata.*`.
};

}  // namespace lakedex
