#include "table/hudi/layout/payloads.h"

#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {

std::optional<Properties> PropertiesOfPayload(std::string_view java_class) {
  using Entry = Properties::value_type;
  static const Entry by_event = {property::kMergeMode, std::string(kEventTime)};
  static const Entry by_commit = {property::kMergeMode, std::string(kCommitTime)};
  static const Entry fills_nulls = {property::kPartialMode, "IGNORE_DEFAULTS"};
  static const Entry debezium_field = {property::kDeleteField, kDebeziumOperation};
  static const Entry debezium_marker = {property::kDeleteMarker, "d"};
  static const std::map<std::string_view, Properties> payloads = {
      {kEventTimePayload, {by_event}},
      {"org.apache.hudi.common.model.EventTimeAvroPayload", {by_event}},
      {kCommitTimePayload, {by_commit}},
      {"org.apache.hudi.common.model.PartialUpdateAvroPayload", {by_event, fills_nulls}},
      {"org.apache.hudi.common.model.OverwriteNonDefaultsWithLatestAvroPayload", {by_commit, fills_nulls}},
      {kDmsPayload, {by_commit, {property::kDeleteField, kDmsOperation}, {property::kDeleteMarker, "D"}}},
      {kMySqlPayload,
       {by_event, debezium_field, debezium_marker, {property::kOrderingFields, "_event_bin_file,_event_pos"}}},
      {kPostgresPayload,
       {by_event,
        debezium_field,
        debezium_marker,
        {property::kOrderingFields, "_event_lsn"},
        {property::kPartialMode, "FILL_UNAVAILABLE"},
        {property::kPlaceholder, "__debezium_unavailable_value"}}}};
  const auto found = payloads.find(java_class);
  return found == payloads.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lakedex::hudi
