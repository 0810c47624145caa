#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "write/core/task_context.h"
#include "write/core/writable_snapshot.h"
#include "write/files/file_format.h"
#include "write/files/key_index.h"
#include "write/files/live_file.h"

namespace lakedex {

/// One version of a table that is a set of LiveFiles, as Delta's and Iceberg's are. Each file is a file group of its
/// own, and a key is unique in the whole table.
class FileSnapshot : public WritableSnapshot {
 public:
  // What a format adds.

  /// For the files that a commit of this schema writes.
  virtual std::unique_ptr<const FileFormat> FormatOf(const TableSchema& schema) const = 0;
  virtual TableSchema schema() const = 0;
  /// Relative to the table.
  virtual std::string NewFilePath(const std::string& partition) const = 0;
  /// For a file that an earlier version had, less its deletes.
  virtual std::shared_ptr<const SourceSplit> FormerSplit(const FileSlice& slice) const = 0;
  /// The instant of the last commit that changed the ledger; empty if none has.
  virtual std::string LedgerInstant() const = 0;

  // What it gets.

  const std::deque<LiveFile>& files() const { return files_; }
  const LiveFile& FileOf(const FileSlice& slice) const { return files_[numbers_.at(slice.file_id)]; }
  /// Where the file is in files().
  size_t NumberOf(const std::string& file_id) const { return numbers_.at(file_id); }
  const FileSlice& SliceAt(size_t number) const { return slices_[number]; }
  const ReadRequest& request() const { return *request_; }
  FileRows OpenRows(const LiveFile& file, const SchemaPtr& columns) const { return {request_, file, columns}; }
  /// With the deleted ones.
  int64_t StoredRowCount(const LiveFile& file) const;
  /// Shows `visit` the live rows in their order.
  void VisitRows(const FileSlice& slice, const SchemaPtr& columns,
                 const std::function<void(const TablePtr&)>& visit) const;
  const KeyIndex& key_index() const;
  bool keeps_key_index() const { return keeps_key_index_; }

  std::string location() const override { return folder_->Locate(""); }
  std::vector<std::string> Partitions() const override;
  std::vector<FileSlice> Slices(const std::string& partition) const override;
  std::vector<FileSlice> SlicesOf(const std::vector<std::string>& partitions) const override;
  std::optional<FileSlice> FindSlice(const std::string& partition, const std::string& file_id) const override;
  bool IsCommitted(std::string_view instant) const override { return instant <= LedgerInstant(); }
  bool IsKnownCommit(const std::string& instant) const override { return IsCommitted(instant); }
  int64_t CountRows(const FileSlice& slice) const override;
  LookupStats VisitKeys(const FileSlice& slice, const KeyVisitor& visit,
                        std::span<const std::string_view> wanted) const override;

  const std::shared_ptr<Storage>& folder() const override { return folder_; }
  const WriteSettings& settings() const override { return settings_; }
  const TableShape& shape() const override { return shape_; }
  std::unique_ptr<const GroupWriter> NewWriter(const TableSchema& schema, const std::string& instant) const override;
  StoredRows ReadStored(const FileSlice& slice, const KeyBatch& batch, const GroupRows& located,
                        std::span<const std::string> ordering) const override;
  TablePtr ReadRows(const FileSlice& slice, std::span<const int64_t> positions,
                    const SchemaPtr& columns) const override;
  ColumnPtr ReadKeys(const FileSlice& slice) const override;
  bool MayHaveLoggedDeletes(const FileSlice& /*slice*/) const override { return false; }
  std::optional<bool> HasDistinctKeys(bool /*in_table*/) const override { return std::nullopt; }
  bool CommitTakesKeys() const override { return false; }
  uint32_t KeyShards() const override { return 1; }
  GroupSet BusyGroups() const override { return {}; }
  std::string NewGroupId() const override;
  const Ledger& ledger() const override;
  std::pair<std::string, std::unique_ptr<StorageLock>> ClaimScratch() const override;

 protected:
  FileSnapshot(std::shared_ptr<Storage> folder, WriteSettings settings);

  /// Takes the options with those that the table remembers, and its properties of these two names. The shape must be
  /// set.
  void Adopt(Options options, const Options& properties, const char* codec, const char* file_bytes);
  /// Fill in the rest of the result at once.
  LiveFile& AddFile(std::shared_ptr<const SourceSplit> split, const std::string& partition);

  // A format's constructor fills these in.
  WriteSettings settings_;
  TableShape shape_;
  std::shared_ptr<const ReadRequest> request_;  ///< For every column, and those that track rows.
  std::string table_id_;
  bool keeps_key_index_ = false;

 private:
  bool MayHoldAny(const LiveFile& file, std::span<const std::string_view> keys) const;
  bool VisitPlainKeys(const LiveFile& file, const KeyVisitor& visit) const;

  std::shared_ptr<Storage> folder_;
  std::deque<LiveFile> files_;
  std::vector<FileSlice> slices_;
  std::unordered_map<std::string, size_t> numbers_;
  std::map<std::string, std::vector<size_t>> by_partition_;
  mutable std::once_flag index_opened_;
  mutable std::optional<KeyIndex> key_index_;
  mutable std::mutex mutex_;
  mutable std::optional<Ledger> ledger_;
};

inline const FileSnapshot& FilesOf(const TaskContext& context) {
  return static_cast<const FileSnapshot&>(context.table());
}

inline constexpr std::string_view kScratchFolder = "_lakedex/scratch";

}  // namespace lakedex
