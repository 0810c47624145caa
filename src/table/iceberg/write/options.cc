#include "table/iceberg/write/options.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_text.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex::iceberg {
namespace {

constexpr const char* kFormatVersion = "format-version";
constexpr const char* kBranch = "branch";
constexpr std::array kModes = {"write.merge.mode", "write.update.mode", "write.delete.mode"};
constexpr const char* kMergeOnRead = "merge-on-read";

/// Cleaning takes another retention for one call.
bool IsRetention(std::string_view name) { return name.starts_with("history.expire."); }

void CheckOneOf(const Options& properties, const std::string& name, const std::vector<std::string>& values) {
  if (properties.contains(name) && std::ranges::count(values, Lower(properties.at(name))) == 0)
    Reject("{} must be {}, not '{}'", name, Join(values, " or "), properties.at(name));
}

/// None if another engine has dropped one of them.
std::vector<std::string> ColumnsWithIds(std::vector<std::string> ids, const IcebergSchema& schema) {
  for (std::string& id : ids) id = schema.NameOf(static_cast<int32_t>(ParseInteger(id).value_or(0)));
  return std::ranges::count(ids, "") > 0 ? std::vector<std::string>() : ids;
}

RowIdentity IdentityOf(const TableMetadata& table, const IcebergSchema& schema, const Options& options) {
  const auto can_have = [&](const std::string& column) { return table.file().empty() || schema.FindId(column); };
  RowIdentity given = {GivenColumns(options, option::kKey, can_have),
                       GivenColumns(options, option::kPrecombine, can_have)};
  if (table.file().empty()) return given;
  const RowIdentity recorded = RecordedIdentity(table, table.SchemaOf(nullptr), schema);
  return recorded.With(given, table.folder(), *schema.arrow,
                       !recorded.key.empty() && table.properties().contains(kKeyProperty));
}

void CheckPartitionsAgree(const TableMetadata& table, const IcebergSchema& schema,
                          const std::vector<PartitionTerm>& given) {
  const auto text = [](const std::string& transform, const std::string& column) {
    return transform == "identity" ? column : fmt::format("{}({})", transform, column);
  };
  std::vector<std::string> stored;
  for (const Json& field : table.Spec(table.json().at("default-spec-id"))) {
    if (field.at("transform") != "void")
      stored.push_back(text(field.at("transform"), schema.NameOf(field.value("source-id", -1))));
  }
  std::vector<std::string> asked;
  for (const PartitionTerm& term : given) asked.push_back(text(term.transform, term.column));
  CheckAgrees(table.folder(), "partition column", Join(stored, ","), Join(asked, ","));
}

}  // namespace

void CheckProperties(const Options& properties) {
  for (const char* mode : kModes) CheckOneOf(properties, mode, {"copy-on-write", kMergeOnRead});
  CheckOneOf(properties, kFormatVersion, {"2", "3"});
  CheckOneOf(properties, "write.parquet.compression-codec", {"uncompressed", "snappy", "gzip", "zstd"});
  for (const auto& [name, value] : properties) {
    if (!IsProperty(name)) continue;
    if (name.ends_with("distribution-mode")) CheckOneOf(properties, name, {"none", "hash", "range"});
    if (name.ends_with("isolation-level")) CheckOneOf(properties, name, {"serializable", "snapshot"});
    const bool is_metrics_mode =
        name == "write.metadata.metrics.default" || name.starts_with("write.metadata.metrics.column.");
    if (is_metrics_mode && !value.starts_with("truncate("))
      CheckOneOf(properties, name, {"none", "counts", "truncate(N)", "full"});
    if (Lower(value) == kMergeOnRead && std::ranges::count(kModes, name) == 0)
      Reject("{} is no mode of a table. They are write.merge.mode, write.update.mode and write.delete.mode.", name);
    if (name.ends_with("num-retries")) IntegerOption(properties, name, 0);
    if (name.ends_with("enabled")) BoolOption(properties, name);
    if (name.ends_with("-bytes") || name.ends_with("-ms") || name.ends_with("-max") || name.ends_with("-to-merge"))
      IntegerOption(properties, name, 0);
    if (name.ends_with("-to-keep")) IntegerOption(properties, name, 1);
  }
}

WriteSettings ParseOptions(const WriteOptions& given, const Resources& resources) {
  FormatOptions format = {.title = "Iceberg",
                          .own = {{kBranch}, {kIsUpdateOption}, {kUseWriteIndex}, {"lakedex.iceberg.guess_version"}},
                          .versions = VersionOptionNames(kFormat),
                          .is_property = IsProperty};
  WriteSettings settings = ParseFileOptions(format, given, resources);
  CheckProperties(settings.options);
  for (const auto& [name, value] : settings.commit_metadata) {
    if (IsEnginesEntry(name))
      Reject("a commit's metadata cannot have the name '{}', which is reserved. Choose another.", name);
  }
  return settings;
}

Json NewTable(const std::string& location, const WriteSettings& settings) {
  constexpr int kNoPartitionFields = 999;
  Options properties;
  std::ranges::copy_if(settings.options, std::inserter(properties, properties.end()),
                       [](const auto& entry) { return IsProperty(entry.first); });
  const int64_t version = IntegerOption(properties, kFormatVersion, 2).value_or(2);
  properties.erase(kFormatVersion);
  if (AsksForMergeOnRead(settings.options).value_or(false)) {
    for (const char* mode : kModes) properties.emplace(mode, kMergeOnRead);
  }
  // Each metadata file lists every snapshot, so keeping all of them takes space by the square of the commits.
  properties.emplace("write.metadata.delete-after-commit.enabled", "true");
  properties[kOursProperty] = "1";
  const auto list_of = [](const char* id) { return Json::array({{{id, 0}, {"fields", Json::array()}}}); };
  Json table = {{kFormatVersion, version},
                {"table-uuid", RandomUuid()},
                {"location", location},
                {"last-sequence-number", 0},
                {"last-updated-ms", *MillisOf(settings.resources.now())},
                {"last-column-id", 0},
                {"current-schema-id", 0},
                {"schemas", list_of("schema-id")},
                {"default-spec-id", 0},
                {"partition-specs", list_of("spec-id")},
                {"last-partition-id", kNoPartitionFields},
                {"default-sort-order-id", 0},
                {"sort-orders", list_of("order-id")},
                {"properties", properties}};
  table["schemas"][0]["type"] = "struct";
  if (version >= 3) table["next-row-id"] = 0;
  return table;
}

std::string IdsOf(const std::vector<std::string>& columns, const IcebergSchema& schema) {
  std::vector<std::string> ids;
  for (const std::string& column : columns) ids.push_back(std::to_string(schema.FindId(column).value_or(0)));
  return Join(ids, ",");
}

RowIdentity RecordedIdentity(const TableMetadata& table, const Json& stored, const IcebergSchema& schema) {
  const auto recorded = [&](const char* name) { return SplitList(TextOption(table.properties(), name).value_or("")); };
  std::vector<std::string> key = recorded(kKeyProperty);
  for (const Json& id : key.empty() ? Member(stored, "identifier-field-ids") : Json()) key.push_back(id.dump());
  return {ColumnsWithIds(key, schema), ColumnsWithIds(recorded(kPrecombineProperty), schema)};
}

Setup::Setup(const TableMetadata& table, const IcebergSchema& schema, const WriteSettings& given)
    : RowIdentity(IdentityOf(table, schema, given.options)),
      options(given.options),
      branch(TextOption(options, kBranch).value_or(kMainBranch)),
      partition_by(PartitionTerm::ParseList(TextOption(options, option::kPartitionBy).value_or(""))) {
  Options properties = table.properties();
  properties[kFormatVersion] = std::to_string(table.format_version());
  for (const auto& [name, value] : options) {
    if (IsProperty(name) && !IsRetention(name))
      CheckAgrees(table.folder(), "property " + name, TextOption(properties, name).value_or(""), value);
  }
  if (!table.file().empty() && options.contains(option::kPartitionBy))
    CheckPartitionsAgree(table, schema, partition_by);
  if (Member(Member(table.json().at("refs"), branch), "type") == "tag")
    Reject("'{}' is a tag of {}, and only a branch can be changed", branch, table.folder());
  AddRemembered(properties, options);
  const auto is_merged_on_read = [&](const char* mode) {
    return Lower(TextOption(properties, mode).value_or("")) == kMergeOnRead;
  };
  const size_t mode = given.operation == Operation::kDelete ? 2 : options.contains(kIsUpdateOption) ? 1 : 0;
  marks_deletes = AsksForMergeOnRead(options).value_or(is_merged_on_read(kModes.at(mode)));
  keeps_key_index = KeepsKeyIndex(options, std::ranges::any_of(kModes, is_merged_on_read));
}

Options Setup::ChangedProperties(const TableMetadata& table, const SchemaDraft& after) const {
  const Options& stored = table.properties();
  if (!stored.contains(kOursProperty)) return {};
  const IcebergSchema schema = after.Parsed();
  Options wanted = {{kGuessedProperty, IdsOf(after.Guessed(), schema)}};
  AddRemembered(options, wanted);
  if (table.file().empty() || (stored.contains(kKeyProperty) && !key.empty())) {
    wanted[kKeyProperty] = IdsOf(key, schema);
    wanted[kPrecombineProperty] = IdsOf(precombine, schema);
  }
  std::erase_if(wanted,
                [&](const auto& entry) { return TextOption(stored, entry.first).value_or("") == entry.second; });
  return wanted;
}

}  // namespace lakedex::iceberg
