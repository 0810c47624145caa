#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/write_index.h"
#include "source/hudi/commit_metadata.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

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

  /// Makes durable the intent to write these files, and their partitions. `plan` is for the requested file, if it has
  /// none yet.
  void Begin(std::span<const hudi::WriteStat> files, std::string_view plan = "");
  /// Stores a file, other than a data file, that must not outlive a failure.
  void PutFile(const std::string& path, std::string_view content);
  /// Syncs the files and makes them visible, all at once.
  void Commit(const hudi::CommitMetadata& commit, std::span<const GroupChange> keys);

 private:
  void CheckAlone() const;
  void Abandon();

  const hudi::Snapshot& table_;
  const Options& options_;
  std::string_view action_;
  std::string instant_;
  std::vector<std::string> files_;
  std::vector<std::string> new_partitions_;
  std::vector<std::string> timeline_files_;
  bool can_abandon_ = true;
};

}  // namespace lakedex
