#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "lakedex/commit.h"
#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "lakedex/options.h"
#include "lakedex/source.h"
#include "lakedex/write_index.h"
#include "source/registry.h"
#include "storage/storage.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/key_changes.h"
#include "write/core/schema_change.h"
#include "write/core/settings.h"
#include "write/core/table_services.h"
#include "write/core/writable_snapshot.h"

/// What the engine asks of a table format in order to commit.
namespace lakedex {

/// Another writer came first, or is still in the way. Nothing was committed, and a new plan may succeed.
struct LostRace {
  std::string cause;
};

/// Absent if the step succeeded. If it cannot be told whether a commit has landed, kCommitUnknown is thrown.
using CommitOutcome = std::optional<LostRace>;

/// What a change reads and writes, and so what no rival may have touched when it commits.
struct ConflictScope {
  bool is_whole_table = false;
  std::set<std::string> partitions;
  bool adds_keys = false;
};

/// What the tasks of a change have done.
struct FileChanges {
  std::vector<FileChange> written;
  std::vector<FileSlice> replaced;  ///< These file groups go as a whole.
  KeyChanges keys;
};

/// One commit in the making. Dropped before it commits, it removes its files, or leaves them for a rollback.
class TableTransaction {
 public:
  virtual ~TableTransaction() = default;

  /// Names the files of this attempt, and sorts after the instants of earlier commits.
  virtual const std::string& instant() const = 0;
  /// What `as_of` calls the commit, once it has landed.
  virtual std::string version() const { return instant(); }
  /// The file that this commit adds to a group, short of its row count and size.
  virtual FileChange NameFile(const GroupPlan& group) const = 0;

  /// Makes durable the intent to write these files.
  [[nodiscard]] virtual CommitOutcome Begin(std::span<const FileChange> files) = 0;
  /// Calls `write`, which reads and writes about `bytes`. Other writers may commit meanwhile.
  [[nodiscard]] virtual CommitOutcome RunTasks(int64_t bytes, const std::function<void()>& write) = 0;
  /// For a commit that an external index has been told of: if it fails, that must go on record.
  virtual void LeaveToRollback() = 0;
  /// Syncs the files and makes them visible, all at once.
  [[nodiscard]] virtual CommitOutcome Commit(FileChanges changes) = 0;
};

/// What a transaction must know of a write of rows.
struct WriteIntent {
  TableSchema schema;
  WriteIndexTraits index;
  ConflictScope scope;
  std::span<const GroupPlan> groups;
  std::span<const FileSlice> replaced;
  bool may_unlock = false;  ///< The rows were not computed from the table, so rivals may commit while the tasks run.
  /// Whether to record `has_distinct_keys` for WritableSnapshot::HasDistinctKeys().
  bool tracks_keys = false;
  std::optional<bool> has_distinct_keys;
  bool changes_ledger = false;  ///< A rival that planned before this commit must plan again.
  Commit counts;
  /// See PreparedRows::held_keys(). A rival that only adds rows with other keys is not in the way.
  const KeyBatch* keys = nullptr;
};

struct AlterPlan {
  SchemaChange change;
  LedgerEdit ledger;
};
using AlterPlanner = std::function<AlterPlan(const WritableSnapshot& table)>;

/// A table that one call changes.
class WritableTable {
 public:
  virtual ~WritableTable() = default;

  /// Opens the newest version without a lock. Until then, and until Lock(), only a new table has a snapshot.
  virtual void Look() = 0;
  /// Waits for the lock, and opens the newest version. Throws if the settings or the table's features forbid a write.
  virtual void Lock() = 0;

  /// Whether there is no table yet. The first transaction creates the one that the snapshot shows.
  virtual bool is_new() const = 0;
  virtual const WriteSettings& settings() const = 0;
  /// Valid until the next call of a member that is not const.
  virtual const WritableSnapshot& snapshot() const = 0;

  /// Rolls back the writes that died.
  virtual void Recover() = 0;
  /// Lets go of the lock for a moment, and then takes in what others have done. Throws kConflict after too long.
  virtual void Yield(const LostRace& race) = 0;
  /// Folds the logs of these groups into base files, in a commit of its own.
  virtual void Compact(const std::vector<FileSlice>& slices) = 0;
  virtual std::unique_ptr<TableTransaction> NewTransaction(const WriteIntent& intent) = 0;
  /// Changes the columns in a commit of its own, which rewrites the files if the format needs that. It calls `plan`
  /// once no other write is under way.
  virtual Commit Alter(const AlterPlanner& plan) = 0;
  /// Takes back the settings that the last transaction stored, after it failed for bad input.
  virtual void Withdraw() = 0;
  /// Runs the services that are due after a write.
  virtual void RunUpkeep() = 0;
};

/// A table format that lakedex also writes.
class WritableSource : public Source {
 public:
  /// Parses the options, and throws for bad ones. It takes no lock, and changes nothing.
  virtual std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder,
                                                     const WriteOptions& options, const Resources& resources) const = 0;
  virtual std::unique_ptr<TableServices> OpenServices(const std::shared_ptr<Storage>& folder, const Options& options,
                                                      const Resources& resources) const = 0;
  /// On a worker, the version that WritableSnapshot::Describe() gave.
  virtual std::shared_ptr<const WritableSnapshot> Reopen(std::shared_ptr<Storage> folder,
                                                         const nlohmann::json& described, const Options& options,
                                                         const Resources& resources) const = 0;
};

/// Throws if lakedex only reads that format. `location` is for the message.
inline std::shared_ptr<const WritableSource> FindWritableSource(const std::string& format, std::string_view location) {
  if (auto source = std::dynamic_pointer_cast<const WritableSource>(FindSource(format))) return source;
  Fail(ErrorKind::kUnsupported,
       "{} is in the {} format, which lakedex only reads. Copy its rows to a Hudi, Delta or Iceberg table.", location,
       format);
}

}  // namespace lakedex
