#pragma once

#include <functional>
#include <memory>

#include "table/iceberg/metadata/metadata_store.h"
#include "table/iceberg/write/snapshot_draft.h"
#include "table/iceberg/write/write_snapshot.h"
#include "write/files/file_table.h"

namespace lakedex::iceberg {

class IcebergTable final : public FileTable {
 public:
  /// If the folder has no table, this is the one to create there; but a service or a delete throws.
  IcebergTable(std::shared_ptr<Storage> folder, WriteSettings given, std::shared_ptr<MetadataStore> store);

  /// Look(), even if lakedex may not write the table.
  void LookAsReader();
  void Look() override;
  void Lock() override;
  bool is_new() const override { return !new_table_.is_null(); }
  const WriteSnapshot& snapshot() const override { return static_cast<const WriteSnapshot&>(FileTable::snapshot()); }

  CommitOutcome Publish(const FileCommit& commit, const FileChanges& changes,
                        std::vector<std::string> unsynced) override;
  /// Commits updates that depend on all of the table, and so cannot follow any rival.
  [[nodiscard]] CommitOutcome PublishAlone(const Json& updates);
  /// Commits a snapshot that has the same files in as few manifests as can be, with no trace of any others.
  [[nodiscard]] CommitOutcome JoinManifests();
  void Prepare(const FileCommit& commit, bool removes_rows) override;
  void Unprepare() override;
  std::string NextInstant() const override;
  std::string LandedVersion() const override { return landed_; }
  void KeepMetadata() override;
  Altered SchemaAfter(SchemaChange& change) const override;

 private:
  using SnapshotPtr = std::shared_ptr<const WriteSnapshot>;

  SnapshotPtr Open(StoredMetadata stored, const WriteSnapshot* earlier) const;
  void Show(SnapshotPtr snapshot);
  CommitOutcome Land(const FileCommit& commit, const SnapshotDraft& draft, const std::vector<std::string>& written);
  StoredMetadata Attempt(const WriteSnapshot& parent, const FileCommit& commit, const SnapshotDraft& draft,
                         std::vector<std::string> unsynced);
  StoredMetadata FindOutcome(int64_t snapshot_id, const Error& unknown) const;

  std::shared_ptr<MetadataStore> store_;
  Json new_table_;
  const WriteSnapshot* shown_ = nullptr;
  std::string landed_;
};

/// The first metadata of a table that has these columns and no rows, for a catalog to create.
Json DefineTable(const std::shared_ptr<Storage>& folder, const WriteSettings& settings, const InputRows& rows);

}  // namespace lakedex::iceberg
