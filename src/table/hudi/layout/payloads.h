#pragma once

#include <optional>
#include <string_view>

#include "table/hudi/layout/properties.h"

/// Before table version 9, a payload class says how rows are merged. Since then, properties say the same.
namespace lakedex::hudi {

namespace property {
inline constexpr const char* kPartialMode = "hoodie.table.partial.update.mode";
inline constexpr const char* kPlaceholder =
    "hoodie.record.merge.property.hoodie.write.partial.update.unavailable.value";
inline constexpr const char* kDeleteField = "hoodie.record.merge.property.hoodie.payload.delete.field";
inline constexpr const char* kDeleteMarker = "hoodie.record.merge.property.hoodie.payload.delete.marker";
inline constexpr const char* kLegacyPayloadClass = "hoodie.table.legacy.payload.class";
}  // namespace property

inline constexpr const char* kEventTimePayload = "org.apache.hudi.common.model.DefaultHoodieRecordPayload";
inline constexpr const char* kCommitTimePayload = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload";
inline constexpr const char* kDmsPayload = "org.apache.hudi.common.model.AWSDmsAvroPayload";
inline constexpr const char* kPostgresPayload = "org.apache.hudi.common.model.debezium.PostgresDebeziumAvroPayload";
inline constexpr const char* kMySqlPayload = "org.apache.hudi.common.model.debezium.MySqlDebeziumAvroPayload";

/// The columns in which AWS DMS and Hudi Streamer's Debezium sources give each row's operation.
inline constexpr const char* kDmsOperation = "Op";
inline constexpr const char* kDebeziumOperation = "_change_operation_type";

/// The properties that stand for one of Hudi's own classes, the merge mode always among them; absent for any other.
std::optional<Properties> PropertiesOfPayload(std::string_view java_class);

}  // namespace lakedex::hudi
