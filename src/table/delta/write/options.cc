#include "table/delta/write/options.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_text.h"
#include "expr/condition.h"
#include "format/text/csv_layout.h"
#include "table/delta/write/schema_text.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex::delta {
namespace {

constexpr std::array kRemembered = {option::kIndex, option::kRetainedDeletes};

/// The starts of the names of options that change how a Hudi table is kept, and not which rows it holds.
constexpr std::array kForHudisUpkeep = {"hoodie.archive.",   "hoodie.clean", "hoodie.clustering.",
                                        "hoodie.compact",    "hoodie.keep.", "hoodie.metadata.",
                                        "hoodie.table.name", "lakedex.mor.", "lakedex.write.unlock."};

bool AsksForVectors(const Options& options) {
  const std::string type = TextOption(options, option::kTableType).value_or("COPY_ON_WRITE");
  if (type != "COPY_ON_WRITE" && type != "MERGE_ON_READ") Reject("the table type must be cow or mor, not '{}'", type);
  return type == "MERGE_ON_READ";
}

/// A column of a text file has a plain name, so "Order ID" may stand for Order_ID.
std::vector<std::string> GivenColumns(const TableVersion& table, const Options& options, const char* name) {
  std::vector<std::string> columns = SplitList(TextOption(options, name).value_or(""));
  for (std::string& column : columns) {
    const bool can_have = table.number() < 0 ? IsPlainName(column) || Features(table).is_mapped()
                                             : FindField(*table.schema().arrow, column) != nullptr;
    if (!can_have && column.find('.') == std::string::npos) column = PlainName(column);
  }
  return columns;
}

void CheckAgrees(const TableVersion& table, std::string_view what, const std::string& stored,
                 const std::string& asked) {
  if (stored == asked) return;
  Reject("cannot write to {}: its {} is {}, but this write asks for '{}'. Leave that out, or use a new table.",
         table.table(), what, stored.empty() ? "not set" : "'" + stored + "'", asked);
}

std::vector<std::string> ChooseColumns(const TableVersion& table, const Options& options, const char* option_name,
                                       const char* property_name, std::string_view role) {
  std::vector<std::string> given = GivenColumns(table, options, option_name);
  if (table.number() < 0) return given;
  std::vector<std::string> recorded = RecordedColumns(table, property_name);
  if (given.empty()) return recorded;
  if (!RecordedColumns(table, property::kKey).empty()) CheckAgrees(table, role, Join(recorded, ","), Join(given, ","));
  const arrow::Schema& schema = *table.schema().arrow;
  for (const std::string& name : given) {
    if (!FindField(schema, name))
      Reject("{} has no column '{}' for its {}.{}", table.table(), name, role, DidYouMean(name, schema.field_names()));
  }
  return given;
}

std::string PhysicalNames(const DeltaSchema& schema, std::vector<std::string> names) {
  for (std::string& name : names) name = schema.PhysicalName(name);
  return Join(names, ",");
}

}  // namespace

WriteSettings ParseOptions(const WriteOptions& given, const Resources& resources) {
  const std::vector<OptionNames> own = {{"lakedex.delta.partition.timezone"}, {kUseWriteIndex}};
  const std::vector<std::string> versions = VersionOptionNames("delta");
  Options properties;
  std::vector<std::string> ignored;
  KnownOptions known = FoldOptions(given, own, [&](const std::string& name, const std::string& value) {
    if (name.starts_with("delta.")) return void(properties[name] = value);
    if (std::ranges::count(versions, name) > 0)
      Reject("only the newest version can be changed. Open the table without {}.", name);
    if (std::ranges::any_of(kForHudisUpkeep, [&](const char* start) { return name.starts_with(start); }))
      return ignored.push_back(name);
    if (!name.starts_with("hoodie.")) RejectUnknownOption(name, own);
    Fail(ErrorKind::kUnsupported, "{} is not an option of Delta tables. Leave it out.", name);
  });
  known.options.merge(properties);
  if (!ignored.empty()) known.warnings.push_back("ignored options that only Hudi tables take: " + Join(ignored, ", "));
  return ParseSettings(std::move(known), resources);
}

VersionPtr NewTable(const std::string& location, const WriteSettings& settings) {
  const Options& options = settings.options;
  Options properties;
  std::ranges::copy_if(options, std::inserter(properties, properties.end()),
                       [](const auto& entry) { return entry.first.starts_with("delta."); });
  if (AsksForVectors(options)) properties.emplace(property::kVectors, "true");
  const Json protocol = ProtocolFor(properties);
  if (BoolOption(properties, "delta.enableRowTracking") == true) {
    properties[property::kRowIdColumn] = "_row-id-col-" + RandomUuid();
    properties[property::kRowVersionColumn] = "_row-commit-version-col-" + RandomUuid();
  }
  properties[property::kOurs] = "1";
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

Setup::Setup(const TableVersion& table, const Options& given)
    : options(given),
      key(ChooseColumns(table, given, option::kKey, property::kKey, "key")),
      precombine(ChooseColumns(table, given, option::kPrecombine, property::kPrecombine, "precombine column")) {
  const Features features(table);
  for (const Json& stored : Member(table.metadata(), "partitionColumns")) {
    const std::string name = stored;
    partition.push_back(table.number() < 0 ? name : expr::FindColumn(*table.schema().arrow, {&name, 1}).name);
  }
  if (given.contains(option::kPartitionBy))
    CheckAgrees(table, "partition column", Join(partition, ","),
                Join(GivenColumns(table, given, option::kPartitionBy), ","));
  for (const auto& [name, value] : given) {
    // Cleaning takes another retention for one call.
    if (name.starts_with("delta.") && name != property::kFileRetention)
      CheckAgrees(table, "property " + name, TextOption(features.properties(), name).value_or(""), value);
  }
  for (const char* name : kRemembered) {
    if (const auto value = TextOption(features.properties(), name)) options.emplace(name, *value);
  }
  uses_vectors = given.contains(option::kTableType) ? AsksForVectors(given) : features.uses_vectors();
  if (uses_vectors && !features.uses_vectors()) {
    Reject(
        "{} does not have deletion vectors enabled, which merge-on-read needs and which shut out older readers. Leave "
        "the table type out, or set {} with the engine that owns the table.",
        table.table(), property::kVectors);
  }
  const std::string index = TextOption(options, option::kIndex).value_or(features.uses_vectors() ? "key" : "simple");
  keeps_key_index = index == "key" || index == "record";
  if (!keeps_key_index && index != "simple" && index != "global_simple")
    Reject("a Delta table has no write index '{}'. Use key, or simple, which searches the files.", index);
}

Json Setup::PropertiesAfter(const TableVersion& table, const DeltaSchema& schema) const {
  Json properties = Member(table.metadata(), "configuration");
  if (!Features(table).is_ours()) return properties;
  for (const char* name : kRemembered) {
    if (options.contains(name)) properties[name] = options.at(name);
  }
  if (table.number() >= 0) return properties;
  if (!key.empty()) properties[property::kKey] = PhysicalNames(schema, key);
  if (!precombine.empty()) properties[property::kPrecombine] = PhysicalNames(schema, precombine);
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
