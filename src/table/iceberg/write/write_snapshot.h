#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "table/iceberg/metadata/deletes.h"
#include "table/iceberg/metadata/manifest.h"
#include "table/iceberg/write/options.h"
#include "table/iceberg/write/partitioning.h"
#include "write/files/file_snapshot.h"

namespace lakedex::iceberg {

/// What follows a branch is noted both in the summary of the snapshot that sets it, so that any engine's rollback takes
/// it back, and in a table property, so that it outlives that snapshot.
inline constexpr const char* kLedgerNote = "lakedex.ledger.1";
inline constexpr std::string_view kTxnNotePrefix = "lakedex.txn.1.";
inline bool IsLastingNote(std::string_view name) { return name == kLedgerNote || name.starts_with(kTxnNotePrefix); }

/// The head of the branch that a write changes.
class WriteSnapshot final : public FileSnapshot {
 public:
  /// It takes the manifests that `earlier` has read from there.
  WriteSnapshot(std::shared_ptr<Storage> folder, const WriteSettings& given, StoredMetadata stored,
                const WriteSnapshot* earlier = nullptr);

  const TableMetadata& table() const { return table_; }
  const Setup& setup() const { return setup_; }
  /// Null if there is none yet.
  const Json* head() const { return head_; }
  bool is_new() const { return table_.file().empty(); }
  /// Throws, naming the cause, if lakedex may only read the table.
  void CheckWritable() const;

  const ManifestList& list() const { return list_; }
  /// One for each of list().
  const std::vector<std::shared_ptr<const Manifest>>& manifests() const { return manifests_; }
  const Entry& EntryOf(const std::string& file_id) const { return entries_[NumberOf(file_id)]; }
  /// Some file of that partition; null if it has none.
  const Entry* FindEntryIn(const std::string& partition) const;
  const Partitioning& PartitioningOf(int64_t spec_id) const { return partitionings_.at(spec_id); }
  /// That of new rows, once the table has this schema.
  Partitioning PartitioningFor(const TableSchema& schema) const;

  /// Relative to the table.
  const std::string& data_folder() const { return data_folder_; }
  const std::string& metadata_folder() const { return metadata_folder_; }
  /// A name that tells a file as one that lakedex has written for this table, and that no other file has.
  std::string NewName(std::string_view ending) const;
  bool IsOwnName(std::string_view name) const;
  /// As the metadata is to spell a path that is relative to the table.
  std::string Stated(const std::string& path) const;

  /// The last value of a note at `snapshot`, or before it; empty if there is none.
  std::string NoteAt(const Json* snapshot, const std::string& name) const;
  std::string PropertyOfNote(const std::string& name) const;

  std::string version() const override { return head_ == nullptr ? "" : head_->at("snapshot-id").dump(); }
  std::unique_ptr<const RowFormat> Accept(const InputRows& rows, bool is_global,
                                          const std::optional<TableSchema>& settled) const override;
  std::optional<Txn> StoredTxn(const std::string& app) const override;
  nlohmann::json Describe() const override;
  std::unique_ptr<const FileFormat> FormatOf(const TableSchema& schema) const override;
  TableSchema schema() const override { return SchemaDraft(table_).ToSchema(); }
  std::string NewFilePath(const std::string& partition) const override;
  std::shared_ptr<const SourceSplit> FormerSplit(const FileSlice& slice) const override;
  std::string LedgerInstant() const override { return NoteAt(head_, kLedgerNote); }

  /// Throws unless the column can leave the table, or get another field id.
  void CheckCanReplace(const std::string& column, bool rewrites) const;

 private:
  std::string OwnMark() const;
  void ReadManifests(const WriteSnapshot* earlier);
  void ListFiles();
  void FindPartitionColumns();
  TableSchema SchemaAfter(const InputRows& rows) const;

  TableMetadata table_;
  IcebergSchema columns_;
  Setup setup_;
  const Json* head_ = nullptr;
  int64_t default_spec_id_ = 0;
  std::string data_folder_;
  std::string metadata_folder_;
  ManifestList list_;
  std::vector<std::shared_ptr<const Manifest>> manifests_;
  std::vector<Entry> entries_;  ///< For each of files().
  std::map<int64_t, Partitioning> partitionings_;
  std::set<int64_t> used_specs_;
  std::map<std::string, size_t> first_of_partition_;
};

/// As a list of datums.
Json PartitionValuesOf(const Entry& entry);

}  // namespace lakedex::iceberg
