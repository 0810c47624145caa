#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "lakedex/input.h"
#include "lakedex/options.h"

namespace lakedex {

/// Writes `rows` to the Hudi table at `path` in one atomic commit, creating the table if the folder is empty or absent.
Commit Write(const std::string& path, const Input& rows, const WriteOptions& options = {});

/// The rows of one version of a table. Later commits do not change them.
class Scan {
 public:
  class Plan;
  explicit Scan(std::shared_ptr<const Plan> plan);

  std::shared_ptr<arrow::Schema> schema() const;
  /// Streams the rows in bounded memory. ErrorFrom() turns a failed read back into an Error.
  std::shared_ptr<arrow::RecordBatchReader> ToReader() const;
  std::shared_ptr<arrow::Table> ToTable() const;

 private:
  std::shared_ptr<const Plan> plan_;
};

class Error;
/// The Error behind a status that one of our readers returned; any other status becomes an I/O error.
Error ErrorFrom(const arrow::Status& status);

/// A table on storage. It caches nothing: each call sees the newest commit.
class Table {
 public:
  /// `options` apply to every write and service made through this object.
  static Table Open(const std::string& path, const Options& options = {});

  const std::string& path() const { return path_; }
  std::shared_ptr<arrow::Schema> schema() const;

  Scan NewScan(const ScanOptions& options = {}) const;
  /// Oldest first.
  std::vector<HistoryEntry> History() const;
  /// Every live file group, with the versions of it that are still on storage.
  std::vector<FileGroup> Files() const;

  Commit Upsert(const Input& rows) const;
  /// Adds the rows without looking their keys up, so a key may end up stored twice.
  Commit Insert(const Input& rows) const;
  /// Removes rows whatever their precombine value. `keys` needs the key and partition columns only.
  Commit Delete(const Input& keys) const;

  /// Deletes the file versions that the cleaning policy no longer retains. Writes do this by themselves.
  ServiceResult Clean() const;

 private:
  Table(std::string path, Options options);
  Commit Apply(const std::string& operation, const Input& rows) const;

  std::string path_;
  Options options_;
};

}  // namespace lakedex
