#pragma once

#include <memory>
#include <optional>

#include "source/hudi/snapshot.h"
#include "storage/storage.h"

namespace lakedex {

/// A table that no writer who heeds its lock can change for as long as this object lives, or until Unlock().
class LockedTable {
 public:
  /// Waits for the lock. If the folder holds no table, this is the one that `new_config` describes, not yet stored;
  /// without that, it throws. It also throws if the table has a feature that we cannot write.
  explicit LockedTable(std::shared_ptr<Storage> folder, const std::optional<hudi::TableConfig>& new_config = {});

  /// For a dry run, which must need no right to write. It takes no lock.
  static LockedTable ToLookAt(std::shared_ptr<Storage> folder);

  /// Valid until the next call of a member that is not const.
  const hudi::Snapshot& snapshot() const { return *snapshot_; }
  bool is_stored() const { return is_stored_; }

  /// Creates the table, if it is new.
  void Store();
  /// Takes in what was committed through the snapshot.
  void Refresh();
  /// Rolls back the writes that died.
  void Recover();

  /// For Transaction::RunTasks(), which checks afterwards what others did meanwhile. The snapshot stays as it is.
  void Unlock();
  void Relock();
  bool may_unlock() const { return may_unlock_; }
  void AllowUnlock() { may_unlock_ = true; }

 private:
  LockedTable() = default;

  std::unique_ptr<StorageLock> lock_;
  std::shared_ptr<const hudi::Snapshot> snapshot_;
  bool is_stored_ = true;
  bool may_unlock_ = false;
};

}  // namespace lakedex
