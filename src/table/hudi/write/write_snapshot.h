#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "base/columns.h"
#include "base/conform.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "source/file_slices.h"
#include "storage/storage.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/options/metadata_settings.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/snapshot/live_keys.h"
#include "table/hudi/snapshot/snapshot.h"
#include "table/hudi/write/checkpoints.h"
#include "write/core/task_context.h"
#include "write/core/txn.h"
#include "write/core/writable_snapshot.h"

namespace lakedex::hudi {

/// A version of a Hudi table, with the settings of the call that changes it.
class WriteSnapshot final : public Snapshot,
                            public WritableSnapshot,
                            public std::enable_shared_from_this<WriteSnapshot> {
 public:
  /// The newest version. `config` need not be stored yet; without it, the stored one is read.
  static std::shared_ptr<const WriteSnapshot> Open(const std::shared_ptr<Storage>& folder,
                                                   const std::shared_ptr<const Settings>& settings,
                                                   const std::optional<TableConfig>& config = {});

  WriteSnapshot(std::shared_ptr<Storage> folder, TableConfig config, std::shared_ptr<const Settings> settings);

  /// The same table, with these properties.
  std::shared_ptr<const WriteSnapshot> With(const TableConfig& config) const {
    return Open(folder(), settings_, config);
  }

  /// Throws if the settings would drop an index that a user created.
  const MetadataSettings& metadata_settings() const;

  /// The columns of a new file, when the table has those of `schema`.
  SchemaPtr StoredSchema(const arrow::Schema& schema) const;

  const std::shared_ptr<Storage>& folder() const override { return shared_storage(); }
  const Settings& settings() const override { return *settings_; }
  const TableShape& shape() const override;

  std::unique_ptr<const RowFormat> Accept(const InputRows& rows, bool is_global,
                                          const std::optional<TableSchema>& settled) const override;
  std::unique_ptr<const GroupWriter> NewWriter(const TableSchema& schema, const std::string& instant) const override;

  StoredRows ReadStored(const FileSlice& slice, const KeyBatch& batch, const GroupRows& located,
                        std::span<const std::string> ordering) const override;
  TablePtr ReadRows(const FileSlice& slice, std::span<const int64_t> positions,
                    const SchemaPtr& columns) const override;
  ColumnPtr ReadKeys(const FileSlice& slice) const override { return ReadLiveKeys(*this, slice); }
  bool MayHaveLoggedDeletes(const FileSlice& slice) const override;

  std::optional<bool> HasDistinctKeys(bool in_table) const override { return hudi::HasDistinctKeys(*this, in_table); }
  void CheckKeyMayRepeat(std::string_view key, const std::string& partition, const std::string& other) const override;
  bool CommitTakesKeys() const override { return !metadata_settings().record_index.empty(); }
  uint32_t KeyShards() const override;

  GroupSet BusyGroups() const override;
  std::string NewGroupId() const override { return NewFileId(); }
  const Ledger& ledger() const override;
  std::optional<Txn> StoredTxn(const std::string& app) const override { return hudi::StoredTxn(timeline(), app); }

  nlohmann::json Describe() const override { return {{"format", kFormat}, {"properties", config().properties()}}; }
  std::pair<std::string, std::unique_ptr<StorageLock>> ClaimScratch() const override;

 private:
  bool HasOperationColumn() const;

  std::shared_ptr<const Settings> settings_;
  mutable std::mutex parts_mutex_;
  mutable std::optional<TableShape> shape_;
  mutable std::optional<Ledger> ledger_;
  mutable std::optional<bool> has_operation_column_;
  mutable std::mutex scope_mutex_;
  mutable std::optional<std::string> shown_key_scope_;
  mutable std::optional<MetadataSettings> metadata_settings_;
};

/// For the jobs that only Hudi tables have.
inline const WriteSnapshot& SnapshotOf(const TaskContext& context) {
  return dynamic_cast<const WriteSnapshot&>(context.table());
}

}  // namespace lakedex::hudi
