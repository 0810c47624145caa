#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "source/merge_rules.h"
#include "storage/open/open.h"
#include "storage/storage.h"
#include "table/hudi/layout/properties.h"

namespace lakedex::hudi {

inline constexpr const char* kFormat = "hudi";
inline constexpr const char* kQueryType = "hoodie.datasource.query.type";
inline constexpr const char* kAsOf = "as.of.instant";
inline constexpr std::string_view kMetaFolder = ".hoodie";

/// Keys of hoodie.properties.
namespace property {
inline constexpr const char* kName = "hoodie.table.name";
inline constexpr const char* kDatabase = "hoodie.database.name";
inline constexpr const char* kType = "hoodie.table.type";
inline constexpr const char* kVersion = "hoodie.table.version";
inline constexpr const char* kKeyFields = "hoodie.table.recordkey.fields";
inline constexpr const char* kPartitionFields = "hoodie.table.partition.fields";
inline constexpr const char* kOrderingFields = "hoodie.table.ordering.fields";
inline constexpr const char* kPrecombineField = "hoodie.table.precombine.field";
inline constexpr const char* kKeyGenerator = "hoodie.table.keygenerator.type";
inline constexpr const char* kKeyGeneratorClass = "hoodie.table.keygenerator.class";
inline constexpr const char* kMergeMode = "hoodie.record.merge.mode";
inline constexpr const char* kPayloadClass = "hoodie.compaction.payload.class";
inline constexpr const char* kMergeStrategy = "hoodie.record.merge.strategy.id";
inline constexpr const char* kMergeStrategyV6 = "hoodie.compaction.record.merger.strategy";
inline constexpr const char* kHiveStyle = "hoodie.datasource.write.hive_style_partitioning";
inline constexpr const char* kUrlEncode = "hoodie.datasource.write.partitionpath.urlencode";
inline constexpr const char* kTimeZone = "hoodie.table.timeline.timezone";
inline constexpr const char* kCreateSchema = "hoodie.table.create.schema";
inline constexpr const char* kMetaFields = "hoodie.populate.meta.fields";
inline constexpr const char* kBaseFormat = "hoodie.table.base.file.format";
inline constexpr const char* kDropsPartitionColumns = "hoodie.datasource.write.drop.partition.columns";
inline constexpr const char* kSlashDates = "hoodie.datasource.write.slash.separated.date.partitioning";
inline constexpr const char* kChangeLogs = "hoodie.table.cdc.enabled";
inline constexpr const char* kChangeLogMode = "hoodie.table.cdc.supplemental.logging.mode";
inline constexpr const char* kCreatedByLakedex = "lakedex.created";
inline constexpr const char* kMetadataPartitions = "hoodie.table.metadata.partitions";
inline constexpr const char* kMetadataPartitionsInflight = "hoodie.table.metadata.partitions.inflight";
}  // namespace property

inline constexpr std::string_view kCopyOnWrite = "COPY_ON_WRITE";
inline constexpr std::string_view kMergeOnRead = "MERGE_ON_READ";
inline constexpr std::string_view kEventTime = "EVENT_TIME_ORDERING";
inline constexpr std::string_view kCommitTime = "COMMIT_TIME_ORDERING";
inline constexpr std::string_view kEventTimeStrategy = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
inline constexpr std::string_view kPayloadStrategy = "00000000-0000-0000-0000-000000000000";
inline constexpr std::string_view kCommitTimeStrategy = "ce9acb64-bde0-424c-9b91-f6ebba25356d";

/// A table's hoodie.properties. Any commit by Spark may change them, so they are read anew for each operation.
class TableConfig {
 public:
  explicit TableConfig(Properties properties);
  /// The properties that every table of this version has, for the caller to add to.
  static TableConfig New(const std::string& name, int version, std::string_view type);
  /// Whether the folder has the file. It may lack it for a moment while Spark replaces it.
  static bool IsStored(const Storage& table);
  /// Absent if the folder is no Hudi table.
  static std::optional<TableConfig> Load(const Storage& table);
  void Store(Storage& table) const;

  /// Empty if the key is absent. A payload class counts as the properties that stand for it.
  std::string Get(std::string_view key) const;
  void Set(std::string_view key, std::string_view value);
  const Properties& properties() const { return properties_; }

  int version() const;
  /// The format of Hudi 0.14 and 0.15: no completion times, JSON commits, and logs that are named after their slice.
  /// Version 5 has it too.
  bool is_version_6() const { return version() <= 6; }
  bool has_orc_files() const;
  /// If not, the meta columns are blank, and record keys follow from the key columns.
  bool has_meta_fields() const { return Get(property::kMetaFields).empty() || IsOn(property::kMetaFields); }
  bool is_merge_on_read() const { return Get(property::kType) == kMergeOnRead; }
  bool uses_utc() const { return Get(property::kTimeZone) == "UTC"; }
  /// Whether lakedex created the table.
  bool is_ours() const;
  bool IsOn(std::string_view key) const;
  std::string timeline_folder() const;
  std::string history_folder() const;
  /// None if keys are generated.
  std::vector<std::string> key_fields() const;
  std::vector<std::string> partition_fields() const;
  std::vector<std::string> precombine_fields() const;
  /// False for a copy-on-write table from Hudi 0.15 or earlier, which leaves its payload class to each writer.
  bool records_merging() const;
  std::string merge_mode() const;
  /// The fields that decide between two rows with one key; none if the later row simply wins.
  std::vector<std::string> ordering_fields() const;
  /// The same among the logs of a slice. Version 6 orders those even under commit-time merging.
  std::vector<std::string> combining_fields() const;
  /// The same, less those that `schema` lacks and that commit-time merging can do without.
  std::vector<std::string> CombiningFieldsOf(const arrow::Schema& schema) const;
  /// The same within one batch. A payload class that does more than order rows goes by the precombine field there.
  std::vector<std::string> BatchCombiningFieldsOf(const arrow::Schema& schema) const;
  std::vector<DeleteMarker> delete_markers() const;
  GapRule gap_rule() const;
  /// SIMPLE, COMPLEX, NON_PARTITION, TIMESTAMP, CUSTOM, or a class that Hudi does not ship.
  std::string key_generator() const;

  /// Each throws, naming the feature, if the table uses one that we would get wrong.
  void CheckReadable(const Storage& table) const;
  void CheckMergeable(const Storage& table) const;
  void CheckWritable(const Storage& table) const;

 private:
  void ApplyPayload();

  Properties properties_;
  Properties of_payload_;
};

/// The value for property::kKeyGenerator that stands for a Java class; the class itself if none does.
std::string KeyGeneratorOfClass(std::string_view java_class);
std::string ClassOfKeyGenerator(std::string_view type);
std::string DefaultKeyGenerator(size_t key_fields, size_t partition_fields);
uint32_t TableChecksum(std::string_view database, std::string_view table);

}  // namespace lakedex::hudi
