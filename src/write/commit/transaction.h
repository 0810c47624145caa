#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "source/hudi/snapshot.h"
#include "source/hudi/timeline/commit_metadata.h"
#include "write/commit/key_changes.h"
#include "write/commit/locked_table.h"
#include "write/commit/rivals.h"

namespace lakedex {

/// The action of a write that replaces no file group.
std::string_view CommitAction(const hudi::TableConfig& config);

/// Where a write's markers are. They tell Spark which files to delete if the write dies.
std::string MarkerFolder(std::string_view instant);

/// Publishes the completed file of an instant, at a time past all others and `after`. Throws kCommitUnknown if it
/// cannot tell.
void CompleteInstant(const hudi::Snapshot& table, const std::string& instant, std::string_view action,
                     std::string_view content, std::string_view after = "");

/// One instant that writes data files, from inflight to completed. Use it under the table's lock.
/// Dropped before Commit(), it removes what it made; what it cannot remove, the next write rolls back.
class Transaction {
 public:
  Transaction(const hudi::Snapshot& table, const Options& options, std::string_view action, std::string instant);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Tells, before Begin(), what the change relies on besides the partitions that it writes.
  void RelyOn(Reach reach) { reach_ = std::move(reach); }
  /// Makes durable the intent to write these files, and their partitions. `plan` is for the requested file, if it has
  /// none yet.
  void Begin(std::span<const hudi::WriteStat> files, std::string_view plan = "");
  /// Calls `write`, which reads and writes about `bytes`. If that will take a while, and writers elsewhere in the
  /// table could commit meanwhile without undoing this change, it lets go of the lock for that time.
  void RunTasks(LockedTable& locked, int64_t bytes, const std::function<void()>& write);
  /// For an instant that others, such as an index, have been told of: only a rollback may now take it off the timeline.
  void LeaveToRollback() { can_abandon_ = false; }
  /// Stores a file, other than a data file, that must not outlive a failure.
  void PutFile(const std::string& path, std::string_view content);
  /// Syncs the files and makes them visible, all at once. Throws LostRace if another writer came first.
  void Commit(const hudi::CommitMetadata& commit, KeyChanges keys);

 private:
  void MarkPartitions();
  void Abandon();

  const hudi::Snapshot& table_;
  const Options& options_;
  std::string_view action_;
  std::string instant_;
  std::vector<std::string> files_;
  std::vector<std::string> new_partitions_;
  std::vector<std::string> timeline_files_;
  Reach reach_;
  std::unique_ptr<StorageLock> heartbeat_;
  bool can_abandon_;
  bool was_unlocked_ = false;
  bool is_locked_ = true;
};

}  // namespace lakedex
