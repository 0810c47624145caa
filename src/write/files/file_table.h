#pragma once

#include <memory>
#include <optional>
#include <string>

#include "write/core/change.h"
#include "write/core/patience.h"
#include "write/core/writable_table.h"
#include "write/files/file_snapshot.h"

namespace lakedex {

/// What a commit is, beside its files.
struct FileCommit {
  enum class Kind : uint8_t { kWrite, kAlter, kCompaction, kClustering };

  /// Whether the table's rows stay as they are, and only move between files.
  bool keeps_rows() const { return kind >= Kind::kCompaction; }

  Kind kind = Kind::kWrite;
  TableSchema schema;
  Commit counts;
  const KeyBatch* keys = nullptr;  ///< See WriteIntent.
  bool changes_ledger = false;
  std::string instant;  ///< The table fills it in.
};

/// A table of FileSnapshots that one call changes. Its lock keeps out only other lakedex writers, who would otherwise
/// undo each other's work. Against the rest, a commit checks what they have done.
class FileTable : public WritableTable {
 public:
  // What a format adds.

  /// Makes the changes visible, and the snapshot that of the commit. It syncs `unsynced` first.
  [[nodiscard]] virtual CommitOutcome Publish(const FileCommit& commit, const FileChanges& changes,
                                              std::vector<std::string> unsynced) = 0;
  /// Throws if the table does not allow this commit. It comes before any file is written.
  virtual void Prepare(const FileCommit& commit, bool removes_rows) = 0;
  /// Called if such a commit is given up, once its files are deleted.
  virtual void Unprepare() {}
  /// For the next commit. See TableTransaction::instant().
  virtual std::string NextInstant() const = 0;
  /// That of the last commit that it has published.
  virtual std::string LandedVersion() const { return snapshot().version(); }
  /// Keeps the table quick to open, after a commit.
  virtual void KeepMetadata() = 0;

  struct Altered {
    TableSchema schema;
    bool rewrites_files = false;
  };
  /// Puts the change in types that the format holds. Throws if it cannot be made.
  virtual Altered SchemaAfter(SchemaChange& change) const = 0;

  // What it gets.

  void Lock() override;
  /// As they were given. Those of the snapshot have what the table adds.
  const WriteSettings& settings() const override { return given_; }
  const FileSnapshot& snapshot() const override { return *snapshot_; }
  void Recover() override;
  void Yield(const LostRace& race) override;
  void Compact(const std::vector<FileSlice>& /*slices*/) override {}  // No file has logs.
  std::unique_ptr<TableTransaction> NewTransaction(const WriteIntent& intent) override;
  std::unique_ptr<TableTransaction> NewTransaction(FileCommit commit, bool removes_rows = false);
  Commit Alter(const AlterPlanner& plan) override;
  void Withdraw() override {}
  void RunUpkeep() override;
  void StopYielding() { patience_.End(); }

 protected:
  FileTable(std::shared_ptr<Storage> folder, WriteSettings given);

  const std::shared_ptr<Storage>& folder() const { return folder_; }
  /// The one before stays alive, since a transaction may still refer to it.
  void SetSnapshot(std::shared_ptr<const FileSnapshot> snapshot) {
    former_ = std::exchange(snapshot_, std::move(snapshot));
  }

 private:
  std::shared_ptr<Storage> folder_;
  WriteSettings given_;
  std::unique_ptr<StorageLock> lock_;
  std::shared_ptr<const FileSnapshot> snapshot_;
  std::shared_ptr<const FileSnapshot> former_;
  Patience patience_;
};

/// Whether a file that a rival has added holds one of the commit's keys, or may.
bool MayHoldKeysOf(const FileCommit& commit, const FileSnapshot& rivals, const std::vector<FileSlice>& added);

}  // namespace lakedex
