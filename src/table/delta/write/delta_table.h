#pragma once

#include <memory>

#include "table/delta/write/write_snapshot.h"
#include "write/files/file_table.h"

namespace lakedex::delta {

class DeltaTable final : public FileTable {
 public:
  /// If the folder has no table, this is the one to create there; but a service or a delete throws.
  DeltaTable(std::shared_ptr<Storage> folder, WriteSettings given);

  /// Look(), even if lakedex may not write the table.
  void LookAsReader();
  void Look() override;
  bool is_new() const override { return new_table_ != nullptr; }
  const WriteSnapshot& snapshot() const override { return static_cast<const WriteSnapshot&>(FileTable::snapshot()); }

  CommitOutcome Publish(const FileCommit& commit, const FileChanges& changes,
                        std::vector<std::string> unsynced) override;
  /// Commits actions that depend on all of the table, and so cannot follow any rival.
  [[nodiscard]] CommitOutcome PublishAlone(const Actions& draft);
  void Prepare(const FileCommit& commit, bool removes_rows) override;
  void Unprepare() override;
  std::string NextInstant() const override { return InstantOf(snapshot().log().number() + 1); }
  void KeepMetadata() override;
  Altered SchemaAfter(SchemaChange& change) const override;

 private:
  void Show(VersionPtr version);
  bool MayFollow(const FileCommit& commit, const Actions& rival, const VersionPtr& version) const;

  VersionPtr new_table_;
  int64_t checkpointed_ = 0;  ///< The last version that this call has written a checkpoint of.
};

}  // namespace lakedex::delta
