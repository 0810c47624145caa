#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "base/limits.h"
#include "lakedex/file_group.h"
#include "shuffle/job.h"
#include "shuffle/scratch.h"
#include "storage/storage.h"
#include "write/core/file_change.h"
#include "write/core/writable_snapshot.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableSchema, arrow, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataFile, path, instant, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileSlice, partition, file_id, instant, base, logs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileChange, partition, file_id, path, previous_instant, rows, inserted, updated,
                                   deleted, size_bytes, copied_bytes, is_spliced, details)

/// Where the tasks of one change keep their scratch; nothing is made until it is needed. With workers, it is a folder
/// in the table.
class Workspace {
 public:
  /// A worker gives the path of the driver's folder.
  explicit Workspace(std::shared_ptr<Storage> table, std::string path = "")
      : table_(std::move(table)), path_(std::move(path)) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Scratch& Open(const WritableSnapshot& table);
  /// Of the shared folder, once it is open.
  const std::string& path() const { return path_; }

 private:
  std::shared_ptr<Storage> table_;
  std::string path_;
  std::once_flag opened_;
  std::unique_ptr<StorageLock> claim_;
  std::unique_ptr<Scratch> scratch_;
};

/// What the tasks of a Job on a table work on, here or on a worker.
class TaskContext {
 public:
  explicit TaskContext(const WritableSnapshot& table, std::shared_ptr<Workspace> workspace = nullptr);
  explicit TaskContext(const WorkerRequest& request);

  WorkerRequest ToRequest() const;

  const WritableSnapshot& table() const { return *table_; }
  const Resources& resources() const { return table_->settings().resources; }
  Scratch& scratch() const { return workspace_->Open(*table_); }

 private:
  std::shared_ptr<const WritableSnapshot> opened_;
  const WritableSnapshot* table_;
  std::shared_ptr<Workspace> workspace_;
};

}  // namespace lakedex
