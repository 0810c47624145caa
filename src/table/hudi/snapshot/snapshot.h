#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "lakedex/write_index.h"
#include "table/hudi/files/inventory.h"
#include "table/hudi/timeline/schema_history.h"
#include "table/hudi/timeline/timeline.h"
#include "table/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {

/// One version of a Hudi table. Partitions are listed when first asked for. Thread-safe.
class Snapshot : public virtual TableView {
 public:
  /// Throws if the folder is no table, or one that we cannot read.
  static std::shared_ptr<const Snapshot> Open(std::shared_ptr<Storage> table, const std::optional<Version>& as_of = {});
  /// `config` need not be stored yet.
  Snapshot(std::shared_ptr<Storage> table, TableConfig config, const std::optional<Version>& as_of = {},
           Resources resources = {});

  Storage& storage() const { return *storage_; }
  const std::shared_ptr<Storage>& shared_storage() const { return storage_; }
  const Resources& resources() const { return resources_; }
  const TableConfig& config() const { return config_; }
  const Timeline& timeline() const { return timeline_; }

  /// Absent unless the table has one that is no later than this version.
  const std::optional<Inventory>& inventory() const { return inventory_; }
  /// Has every listing checked against the archive too, which is slow to read. Call it before anything is listed.
  void ExpectWholeHistory();

  /// As the commits record it; empty if the table has never had one.
  const std::string& avro_schema() const { return avro_schema_; }
  /// Without the meta columns; null if the table has never had one.
  SchemaPtr schema() const;
  /// The columns that hold vectors, which `schema` has as lists.
  std::vector<std::string> VectorColumns() const;
  /// Absent unless Spark tracks the table's columns by id.
  const std::optional<SchemaHistory>& schema_history() const { return schema_history_; }

  std::string location() const override { return storage_->Locate(""); }
  std::string version() const override { return last_commit() != nullptr ? last_commit()->time : ""; }
  std::vector<std::string> Partitions() const override;
  std::vector<FileSlice> SlicesOf(const std::vector<std::string>& partitions) const override;
  std::optional<FileSlice> FindSlice(const std::string& partition, const std::string& file_id) const override;
  std::vector<FileSlice> Slices(const std::string& partition) const override;
  bool IsCommitted(std::string_view instant) const override { return timeline_.IsCommitted(instant); }
  bool IsKnownCommit(const std::string& instant) const override;
  int64_t CountRows(const FileSlice& slice) const override;
  LookupStats VisitKeys(const FileSlice& slice, const KeyVisitor& visit,
                        std::span<const std::string_view> wanted) const override;

  /// The newest commit of this version; null if there is none.
  const Instant* last_commit() const;
  /// Whether the instant is committed, and no later than this version.
  bool IsVisible(std::string_view instant) const;

  /// For a reader without the lock: lists the partitions that are `wanted`, and gives their names. Throws Overtaken if
  /// files of this version were removed first, since the rest could pass for all.
  std::vector<std::string> ListUnlocked(const std::function<bool(const std::string& partition)>& wanted) const;

  /// With replaced groups, which are on storage until they are cleaned.
  const std::vector<FileGroup>& StoredGroups(const std::string& partition) const;
  /// The replacecommit that retired a file group, if any.
  std::optional<std::string> ReplacedAt(const FileGroup& group) const;

 private:
  std::vector<const Instant*> CommitsToCheck() const;
  void ReadCommits();
  void CheckComplete(const std::string& partition, const std::vector<FileGroup>& groups) const;
  void CheckNotOvertaken(const std::function<bool(const std::string& path)>& was_missed) const;
  bool Lacks(const std::vector<FileGroup>& groups, const std::string& path) const;

  std::shared_ptr<Storage> storage_;
  Resources resources_;
  TableConfig config_;
  Timeline timeline_;
  std::string as_of_;
  std::string avro_schema_;
  std::optional<SchemaHistory> schema_history_;
  std::map<std::pair<std::string, std::string>, std::string> replaced_;
  std::optional<Inventory> inventory_;
  std::map<std::string, std::vector<FileChange>> written_;  ///< By partition: what the commits that are checked wrote.
  bool knows_every_file_ = false;                           ///< No file of this version is in neither of those two.

  mutable std::mutex mutex_;
  mutable SchemaPtr schema_;
  mutable std::optional<TimelineNotes> notes_;
  mutable std::map<std::string, std::vector<FileGroup>> groups_;
};

/// Throws if the folder is no table, or one that we cannot read.
TableConfig ReadableConfig(const Storage& folder);

/// Throws the error for a folder that holds no table.
[[noreturn]] void FailNoTable(const Storage& folder);

}  // namespace lakedex::hudi
