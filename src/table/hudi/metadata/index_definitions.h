#pragma once

#include <set>
#include <string>
#include <string_view>

#include "table/hudi/snapshot/snapshot.h"

/// What a data table says about its metadata table. A partition of that table counts only if it is listed here.
namespace lakedex::hudi {

inline constexpr std::string_view kMetadataFolder = ".hoodie/metadata";
inline constexpr const char* kFilesPartition = "files";
inline constexpr const char* kColumnStatsPartition = "column_stats";
inline constexpr const char* kRecordIndexPartition = "record_index";

/// The write indexes that live in the record index partition.
inline constexpr const char* kGlobalRecordIndex = "record";
inline constexpr const char* kPartitionedRecordIndex = "partitioned_record";

/// None unless `files` is among them. Also none if the folder has been deleted, which is how users reset it.
std::set<std::string> MetadataPartitions(const Snapshot& table);

/// kGlobalRecordIndex, kPartitionedRecordIndex, or empty if the table has neither.
std::string RecordIndexName(const Snapshot& table);

enum class IndexKind : uint8_t {
  kColumnStats,
  kPartitionStats,
  kBloomFilters,
  kSecondary,
  kExpressionStats,
  kExpressionFilters,
  kUnknown
};

/// One of the indexes that Spark keeps beside the file list and the record index.
struct IndexDefinition {
  bool is_on_expression() const { return kind == IndexKind::kExpressionStats || kind == IndexKind::kExpressionFilters; }

  std::string name;  ///< Of its partition.
  IndexKind kind = IndexKind::kUnknown;
  std::vector<std::string> columns;  ///< None if the table does not record them.
  std::string function;
  Options options;
  bool is_version_2 = false;  ///< As Hudi 1.1 and later make it.
};

/// Those that the table has.
std::vector<IndexDefinition> SparkIndexes(const Snapshot& table);

/// Gives the definitions file an entry for the record index, and has `config` name that file.
void DefineRecordIndex(Storage& table, TableConfig& config, bool is_partitioned);

}  // namespace lakedex::hudi
