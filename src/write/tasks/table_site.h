#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "shuffle/job.h"
#include "source/hudi/snapshot.h"
#include "source/hudi/timeline/commit_metadata.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataFile, path, instant, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileSlice, partition, file_id, instant, base, logs)

namespace hudi {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteStat, partition, file_id, path, previous_instant, rows, inserted, updated,
                                   deleted, size_bytes)
}

/// Where the tasks of one change keep their scratch; nothing is made until it is needed. With workers, it is a folder
/// beside the markers, under a heartbeat, so that the next writer removes it if the driver dies.
class Workspace {
 public:
  /// A worker gives the name of the driver's.
  explicit Workspace(std::shared_ptr<Storage> table, std::string name = "");
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Scratch& scratch();
  /// Of the folder, which then exists.
  const std::string& name();

 private:
  std::shared_ptr<Storage> table_;
  std::string name_;
  bool is_shared_;
  std::once_flag opened_;
  std::unique_ptr<StorageLock> heartbeat_;
  std::unique_ptr<Scratch> scratch_;
};

/// The Site of jobs on a Hudi table. A worker sees the newest version, which is the driver's while that has the lock.
class TableSite {
 public:
  TableSite(const hudi::Snapshot& table, Options options, std::shared_ptr<Workspace> workspace = nullptr);
  explicit TableSite(const Order& order);
  Order ToOrder() const;

  const hudi::Snapshot& table() const { return *table_; }
  const Options& options() const { return options_; }
  Scratch& scratch() const { return workspace_->scratch(); }

 private:
  std::shared_ptr<const hudi::Snapshot> opened_;
  const hudi::Snapshot* table_;
  Options options_;
  std::shared_ptr<Workspace> workspace_;
};

}  // namespace lakedex
