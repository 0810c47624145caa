#pragma once

#include <memory>
#include <optional>
#include <string>

#include <functional>
#include <vector>
#include "lakedex/options.h"
#include "lakedex/write_index.h"
#include "storage/storage.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/options/stored_options.h"
#include "table/hudi/timeline/timeline.h"
#include "table/hudi/write/table_lock.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/patience.h"
#include "write/core/writable_table.h"
#include "write_index/registry.h"

namespace lakedex::hudi {

/// A Hudi table that one call changes. From Lock() on, no other writer who heeds the lock can.
class LockedTable : public WritableTable {
 public:
  /// If the folder holds no table yet, `new_config` describes the one to create; without that, locking throws.
  LockedTable(std::shared_ptr<Storage> folder, const Settings& settings, std::optional<TableConfig> new_config);

  ~LockedTable() override { Unlock(); }

  void Look() override;
  /// Lock(), for a service: the write index need not suit the files.
  void LockAsFound();

  bool is_new() const override { return new_config_.has_value(); }
  /// The options are the call's, with the table's stored ones as defaults.
  const Settings& settings() const override { return *settings_; }
  const WriteSnapshot& snapshot() const override { return *snapshot_; }
  const StoredOptions& stored() const { return *stored_; }
  std::unique_ptr<WriteIndex> OpenIndex() const {
    return OpenWriteIndex(settings_->index, *snapshot_, settings_->options);
  }

  /// For a change that places rows, on a table with no stored choice of index: takes the one that the files show, or
  /// throws if they show that the given one did not place them.
  void FitIndex();

  /// Takes in what was committed through the snapshot.
  void Refresh() { snapshot_ = WriteSnapshot::Open(folder_, settings_, new_config_); }
  void Recover() override;
  void Yield(const LostRace& race) override;
  /// From now on, a lost race is a conflict at once.
  void StopYielding() { patience_.End(); }
  /// Waits until no writer is running a pending instant.
  void AwaitRivals();
  /// Rolls back what an attempt at the plan `time` has left, once nobody is running it. Gives the plan, if it is
  /// pending.
  const Instant* ReadyPlan(const std::string& time);

  /// For a transaction, which checks afterwards what others did meanwhile. The snapshot stays as it is.
  void Unlock();
  void Relock() { lock_ = LockTable(*folder_); }
  /// Runs steps that may fail, since later upkeep repeats them. On an object store they wait for Unlock(), and share
  /// its round trip.
  void Tidy(std::vector<std::function<void()>> steps);
  bool has_lost_a_race() const { return patience_.has_lost(); }

 protected:
  /// Creates the table if it is new, and stores the options that it remembers.
  void Store();

 private:
  void Pause(const LostRace& race);
  void AwaitMetadataTable();

  std::shared_ptr<Storage> folder_;
  Options given_;
  std::shared_ptr<Settings> settings_;
  std::optional<TableConfig> new_config_;
  std::unique_ptr<StorageLock> lock_;
  std::vector<std::function<void()>> tidying_;
  std::shared_ptr<const WriteSnapshot> snapshot_;
  std::optional<StoredOptions> stored_;
  Patience patience_;
};

}  // namespace lakedex::hudi
