#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lakedex/alteration.h"
#include "lakedex/check.h"
#include "lakedex/commit.h"
#include "lakedex/description.h"
#include "lakedex/file_group.h"
#include "lakedex/index.h"
#include "lakedex/input.h"
#include "lakedex/options.h"
#include "lakedex/query.h"
#include "lakedex/scan.h"
#include "lakedex/source.h"

namespace lakedex {

/// Writes `rows` to the table at `path` in one atomic commit, creating the table if the folder is empty or absent.
Commit Write(const std::string& path, const Input& rows, const WriteOptions& options = {});

/// One data file of a table, short of the logs and deletes that change its rows.
struct FileStatistics {
  std::string location;
  int64_t size_bytes = 0;
  std::optional<int64_t> rows;
  std::vector<ColumnStatistics> columns;  ///< For each of the table's; none if the file was not looked into.
};

/// A table on storage. It caches nothing: each call sees the newest commit.
class Table {
 public:
  /// `format` is one of SourceNames(); if it is empty, what is at `path` shows it. Hudi, Delta and Iceberg tables can
  /// be changed. `options` apply to every scan, write and service made through this object.
  static Table Open(const std::string& path, const Options& options = {}, const std::string& format = "");

  const std::string& path() const { return path_; }
  const std::string& format() const { return format_; }
  const Options& options() const { return options_; }
  /// The same table with more options, or other values for some.
  Table With(const Options& options) const;
  /// The same table at one version, for every read and index build. It cannot be changed.
  Table AsOf(const Version& version) const;
  /// The version that AsOf() chose; empty if each call sees the newest.
  const std::string& pinned_version() const { return pinned_version_; }

  std::shared_ptr<arrow::Schema> schema() const;
  /// Without `checks_indexes`, it is quicker, and gives only the definitions of the active ones.
  Description Describe(bool checks_indexes = true) const;

  Scan NewScan(const ScanOptions& options = {}) const;
  /// How the rows of the version `options.until`, or of the newest, differ from those of `options.since`. A last
  /// column,
  /// `_change_type`, says insert, update_preimage, update_postimage or delete. `key` tells which rows are updates; it
  /// is the table's own by default, and without any, an update is a delete and an insert. The changes are worked out at
  /// once.
  Scan Changes(const ScanOptions& options, const std::vector<std::string>& key = {}) const;
  /// Oldest first. With `archived`, a Hudi table's history starts with what its archive still holds.
  std::vector<HistoryEntry> History(bool archived = false) const;
  /// Every live file group, with the versions of it that are still on storage.
  std::vector<FileGroup> Files() const;
  /// Lists all data files, and looks into `max_files` of them, spread evenly.
  std::vector<FileStatistics> Statistics(int64_t max_files) const;

  Commit Upsert(const Input& rows) const;
  /// Adds the rows without looking their keys up, so a key may end up stored twice.
  Commit Insert(const Input& rows) const;
  /// Removes rows whatever their precombine value. `keys` needs the key and partition columns only.
  /// With `dry_run`, this and the changes that follow only count the rows.
  Commit Delete(const Input& keys, bool dry_run = false) const;
  /// Removes the rows that match. It finds them under the table's lock, so no write comes between.
  Commit DeleteWhere(const Where& where, bool dry_run = false) const;
  /// Sets columns of the rows that match, or of all, to SQL expressions of their present values.
  Commit Update(const std::map<std::string, std::string>& values, const std::optional<Where>& where,
                const QueryEngine& engine, bool dry_run = false) const;
  /// The same, and then removes every trace of those rows from the table's files. That costs the table its past.
  Commit Erase(const Where& where, bool dry_run = false) const;
  /// Replaces each partition that `rows` has a row for; or, if `whole_table`, all of them.
  Commit Overwrite(const Input& rows, bool whole_table = false, bool dry_run = false) const;
  /// Replaces the rows that match by `rows`, each of which must match too.
  Commit OverwriteWhere(const Input& rows, const Where& where, bool dry_run = false) const;
  /// `partitions` are folders as Files() names them, in which `*` stands for any text.
  Commit DeletePartitions(const std::vector<std::string>& partitions, bool dry_run = false) const;

  /// Adds, renames and drops columns and changes their types, in one commit.
  Commit Alter(const Alteration& alteration) const;

  /// Deletes the file versions that the cleaning policy no longer retains. Writes do this by themselves.
  ServiceResult Clean(bool dry_run = false) const;
  /// Moves old instants off the active timeline, which every reader has to list. Writes do this by themselves.
  ServiceResult Archive(bool dry_run = false) const;
  /// Merge-on-read: folds every log into a new base file, after running the compactions that were left pending.
  ServiceResult Compact(bool dry_run = false) const;
  /// Joins small files, and sorts rows if asked, after running the clusterings that were left pending. Under the
  /// consistent-hashing bucket index it splits the buckets that are too large and merges those that are small.
  ServiceResult Cluster(const ClusterOptions& options = {}) const;
  /// Undoes the newest write with the upkeep that followed it, or a pending instant. If `instant` is empty, it undoes
  /// the writes that died.
  ServiceResult Rollback(const std::string& instant = "", bool dry_run = false) const;
  /// Of the commit `instant`; if it is empty, of the newest one.
  ServiceResult CreateSavepoint(const std::string& instant = "", const std::string& comment = "",
                                bool dry_run = false) const;
  ServiceResult DeleteSavepoint(const std::string& instant, bool dry_run = false) const;
  /// Oldest first.
  std::vector<Savepoint> Savepoints() const;
  /// Undoes every commit after the savepoint `instant`, for good.
  ServiceResult Restore(const std::string& instant, bool dry_run = false) const;
  /// Reads every key, and finds doubled ones, missing files and index entries that disagree with the data.
  /// `repair` mends what can be mended; of a doubled key, the row that an upsert would keep stays.
  CheckReport Check(bool repair = false) const;
  /// The same, but it mends the metadata table and the write index alone, and deletes no row.
  CheckReport MendIndexes() const;

  /// Secondary indexes work on every format, and scans use them by themselves. They live in `_lakedex` under the table,
  /// or where the option `lakedex.index.location` says. With `if_not_exists`, an equal index of that name is left as it
  /// is.
  IndexInfo CreateIndex(const IndexDefinition& definition, const Progress& progress = {},
                        bool if_not_exists = false) const;
  /// Brings every active index up to date, for a table that other engines write. Our own writes do so when it pays.
  std::vector<IndexInfo> RefreshIndexes() const;
  IndexInfo RefreshIndex(const std::string& name, RefreshMode mode = RefreshMode::kIncremental,
                         const Progress& progress = {}) const;
  /// Merges the segments that refreshes have added. It reads no data file.
  IndexInfo OptimizeIndex(const std::string& name) const;
  /// Unless it is purged, the index can be restored until it is vacuumed.
  void DropIndex(const std::string& name, bool purge = false) const;
  IndexInfo RestoreIndex(const std::string& name) const;
  /// Deletes a dropped index, or the files that an active one no longer needs. Gives how many files went.
  int64_t VacuumIndex(const std::string& name) const;
  /// By name, dropped ones too.
  std::vector<IndexInfo> Indexes() const;
  /// The best first. It runs each query.
  std::vector<IndexAdvice> AdviseIndexes(const std::vector<ScanOptions>& queries) const;
  /// An inner join that merges a covering index of each table, and gives their columns. `other_on` defaults to `on`.
  std::shared_ptr<arrow::Table> Join(const Table& other, const std::vector<std::string>& on,
                                     const std::vector<std::string>& other_on = {}) const;
  /// The same in bounded memory. If `columns` are given, for each side, it gives just those beside the join columns.
  std::shared_ptr<arrow::RecordBatchReader> JoinInBatches(
      const Table& other, const std::vector<std::string>& on, const std::vector<std::string>& other_on = {},
      const std::optional<std::pair<std::vector<std::string>, std::vector<std::string>>>& columns = {}) const;

 private:
  Table(std::string path, Options options, std::string format);
  Commit Apply(const std::string& operation, const Input& rows, bool dry_run = false) const;
  /// Without the options that make a scan see anything but the newest rows. Throws if the table is pinned.
  Table Newest() const;

  std::string path_;
  Options options_;
  std::string format_;
  std::string pinned_version_;
};

}  // namespace lakedex
