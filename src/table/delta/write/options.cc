#include "table/delta/write/options.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_text.h"
#include "expr/condition.h"
#include "table/delta/write/schema_text.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex::delta {
namespace {

std::vector<std::string> GivenColumns(const TableVersion& table, const Options& options, const char* name) {
  return lakedex::GivenColumns(options, name, [&](const std::string& column) {
    return table.number() < 0 ? IsPlainName(column) || Features(table).is_mapped()
                              : FindField(*table.schema().arrow, column) != nullptr;
  });
}

RowIdentity IdentityOf(const TableVersion& table, const Options& options) {
  RowIdentity given = {GivenColumns(table, options, option::kKey), GivenColumns(table, options, option::kPrecombine)};
  if (table.number() < 0) return given;
  const RowIdentity recorded = {RecordedColumns(table, kKeyProperty), RecordedColumns(table, kPrecombineProperty)};
  return recorded.With(given, table.table(), *table.schema().arrow, /*fixed=*/!recorded.key.empty());
}

std::string PhysicalNames(const DeltaSchema& schema, std::vector<std::string> names) {
  for (std::string& name : names) name = schema.PhysicalName(name);
  return Join(names, ",");
}

}  // namespace

WriteSettings ParseOptions(const WriteOptions& given, const Resources& resources) {
  const FormatOptions format = {.title = "Delta",
                                .own = {{"lakedex.delta.partition.timezone"}, {kUseWriteIndex}},
                                .versions = VersionOptionNames("delta"),
                                .is_property = [](std::string_view name) { return name.starts_with("delta."); }};
  return ParseFileOptions(format, given, resources);
}

VersionPtr NewTable(const std::string& location, const WriteSettings& settings) {
  const Options& options = settings.options;
  Options properties;
  std::ranges::copy_if(options, std::inserter(properties, properties.end()),
                       [](const auto& entry) { return entry.first.starts_with("delta."); });
  if (AsksForMergeOnRead(options).value_or(false)) properties.emplace(property::kVectors, "true");
  const Json protocol = ProtocolFor(properties);
  if (BoolOption(properties, "delta.enableRowTracking") == true) {
    properties[property::kRowIdColumn] = "_row-id-col-" + RandomUuid();
    properties[property::kRowVersionColumn] = "_row-commit-version-col-" + RandomUuid();
  }
  properties[kOursProperty] = "1";
  const Json metadata = {{"id", RandomUuid()},
                         {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
                         {"schemaString", R"({"type":"struct","fields":[]})"},
                         {"partitionColumns", Json::array()},
                         {"configuration", properties},
                         {"createdTime", *MillisOf(settings.resources.now())}};
  const TableVersion unpartitioned(location, options, protocol, metadata);
  Json partitioned = metadata;
  partitioned["partitionColumns"] = GivenColumns(unpartitioned, options, option::kPartitionBy);
  return std::make_shared<TableVersion>(location, options, protocol, partitioned);
}

Setup::Setup(const TableVersion& table, const Options& given) : RowIdentity(IdentityOf(table, given)), options(given) {
  const Features features(table);
  for (const Json& stored : Member(table.metadata(), "partitionColumns")) {
    const std::string name = stored;
    partition.push_back(table.number() < 0 ? name : expr::FindColumn(*table.schema().arrow, {&name, 1}).name);
  }
  if (given.contains(option::kPartitionBy))
    CheckAgrees(table.table(), "partition column", Join(partition, ","),
                Join(GivenColumns(table, given, option::kPartitionBy), ","));
  for (const auto& [name, value] : given) {
    // Cleaning takes another retention for one call.
    if (name.starts_with("delta.") && name != property::kFileRetention)
      CheckAgrees(table.table(), "property " + name, TextOption(features.properties(), name).value_or(""), value);
  }
  AddRemembered(features.properties(), options);
  uses_vectors = AsksForMergeOnRead(given).value_or(features.uses_vectors());
  if (uses_vectors && !features.uses_vectors()) {
    Reject(
        "{} does not have deletion vectors enabled, which merge-on-read needs and which shut out older readers. Leave "
        "the table type out, or set {} by ALTER TABLE ... SET TBLPROPERTIES.",
        table.table(), property::kVectors);
  }
  keeps_key_index = KeepsKeyIndex(options, features.uses_vectors());
}

Json Setup::PropertiesAfter(const TableVersion& table, const DeltaSchema& schema) const {
  Json properties = Member(table.metadata(), "configuration");
  if (!Features(table).is_ours()) return properties;
  Options remembered;
  AddRemembered(options, remembered);
  for (const auto& [name, value] : remembered) properties[name] = value;
  if (table.number() >= 0) return properties;
  if (!key.empty()) properties[kKeyProperty] = PhysicalNames(schema, key);
  if (!precombine.empty()) properties[kPrecombineProperty] = PhysicalNames(schema, precombine);
  return properties;
}

std::vector<std::string> RecordedColumns(const TableVersion& table, const char* name) {
  const Json& stored = Member(Member(table.metadata(), "configuration"), name);
  std::vector<std::string> columns = SplitList(stored.is_string() ? stored.get<std::string>() : "");
  for (std::string& column : columns) column = table.schema().LogicalName(column);
  // Another engine has dropped one of them.
  return std::ranges::count(columns, "") > 0 ? std::vector<std::string>() : columns;
}

}  // namespace lakedex::delta
