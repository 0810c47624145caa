#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace lakedex::hudi {

inline constexpr const char* kListField = "filesystemMetadata";
inline constexpr const char* kFilterField = "BloomFilterMetadata";
inline constexpr const char* kStatsField = "ColumnStatsMetadata";
inline constexpr const char* kSecondaryField = "SecondaryIndexMetadata";
inline constexpr const char* kPlaceField = "recordIndexMetadata";

enum class RecordType : uint8_t {
  kPartitionList = 1,
  kFileList,
  kFileStats = 3,
  kFileFilter,
  kRecordIndexEntry,
  kPartitionStats,
  kSecondaryEntry
};

/// A record with one field beside its type. The key is left empty, since the cell has it.
std::string EncodeRecord(RecordType type, const char* field, nlohmann::json content);

/// Avro JSON of the metadata table's records, with the meta columns.
const std::string& MetadataRecordSchema();

}  // namespace lakedex::hudi
