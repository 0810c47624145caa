#include "write/table_setup.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "write/option_catalog.h"

namespace lakedex {
namespace {

namespace property = hudi::property;

constexpr const char* kVersionOption = "hoodie.write.table.version";
constexpr const char* kMergeModeOption = "hoodie.write.record.merge.mode";

std::optional<std::string> KeyGeneratorAskedFor(const Options& options) {
  const auto java_class = TextOption(options, "hoodie.datasource.write.keygenerator.class");
  if (java_class && !java_class->empty()) return hudi::KeyGeneratorOfClass(*java_class);
  const auto type = TextOption(options, "hoodie.datasource.write.keygenerator.type");
  return type ? std::optional(Upper(*type)) : std::nullopt;
}

std::optional<std::string> MergeModeAskedFor(const Options& options) {
  const auto mode = TextOption(options, kMergeModeOption);
  const auto payload = TextOption(options, "hoodie.datasource.write.payload.class");
  if (!payload || payload->empty()) return mode ? std::optional(Upper(*mode)) : std::nullopt;
  std::string implied = hudi::MergeModeOfPayload(*payload);
  if (implied == "CUSTOM") {
    Fail(ErrorKind::kUnsupported,
         "the payload class {} is Java code, which lakedex cannot run. Merge by a precombine field, or write with "
         "Spark.",
         *payload);
  }
  if (mode && Upper(*mode) != implied)
    Reject("{}={} contradicts the payload class {}. Give one of them.", kMergeModeOption, *mode, *payload);
  return implied;
}

std::optional<std::string> BoolText(const Options& options, const char* name) {
  const auto value = BoolOption(options, name);
  return value ? std::optional<std::string>(*value ? "true" : "false") : std::nullopt;
}

std::string OneOf(const char* what, const std::string& value, const std::vector<std::string>& allowed) {
  if (std::ranges::find(allowed, value) == allowed.end())
    Reject("{} must be {}, not '{}'", what, Join(allowed, " or "), value);
  return value;
}

void CheckFolderIsFree(const Storage& folder) {
  const auto entry = folder.Stat("");
  if (entry && !entry->is_directory)
    Reject("cannot create a table at {}: it is a file. Name a folder.", folder.Locate(""));
  for (const std::string& name : folder.ListNames("")) {
    const bool is_ours = name == hudi::kMetaFolder && folder.ListNames(JoinPath(name, "timeline")).empty();
    if (is_ours || name == ".DS_Store" || name == "lost+found") continue;
    Reject(
        "{} is not a Hudi table, and holds other files, such as '{}'. lakedex writes Hudi tables only, and creates one "
        "in a new or empty folder.",
        folder.Locate(""), name);
  }
}

void SetKeys(hudi::TableConfig& config, const Options& options) {
  config.Set(property::kKeyFields, TextOption(options, option::kKey).value_or(""));
  if (const auto fields = TextOption(options, option::kPartitionBy); fields && !fields->empty())
    config.Set(property::kPartitionFields, *fields);
  const size_t keys = config.key_fields().size();
  const size_t partitions = config.partition_fields().size();
  if (keys == 0) Reject("a new table needs a record key. Give key= (--key), the columns that identify a row.");

  const std::string generator = KeyGeneratorAskedFor(options).value_or(hudi::DefaultKeyGenerator(keys, partitions));
  if ((generator == "SIMPLE" && (keys != 1 || partitions != 1)) || (generator == "NON_PARTITION" && partitions > 0)) {
    Reject("the {} key generator does not take {} key and {} partition columns. Leave the generator out.", generator,
           keys, partitions);
  }
  config.Set(property::kKeyGenerator, generator);
  for (const char* name : {property::kHiveStyle, property::kUrlEncode})
    config.Set(name, BoolText(options, name).value_or("false"));
}

void SetMerging(hudi::TableConfig& config, const Options& options) {
  const std::string fields = TextOption(options, option::kPrecombine).value_or("");
  if (!fields.empty())
    config.Set(config.version() >= 9 ? property::kOrderingFields : property::kPrecombineField, fields);
  if (config.version() < 9 && config.precombine_fields().size() > 1)
    Reject("several precombine columns need table version 9");

  const std::string mode = OneOf(kMergeModeOption, MergeModeAskedFor(options).value_or(config.merge_mode()),
                                 {std::string(hudi::kEventTime), std::string(hudi::kCommitTime)});
  const bool by_event_time = mode == hudi::kEventTime;
  config.Set(property::kMergeMode, mode);
  if (config.version() >= 9) return;
  config.Set(property::kPayloadClass, by_event_time ? "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
                                                    : "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload");
  config.Set(property::kMergeStrategy,
             by_event_time ? "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5" : "ce9acb64-bde0-424c-9b91-f6ebba25356d");
}

}  // namespace

hudi::TableConfig ConfigForNewTable(const Storage& folder, const Options& options) {
  CheckFolderIsFree(folder);
  const int64_t version = IntegerOption(options, kVersionOption, 0).value_or(9);
  if (version != 8 && version != 9)
    Fail(ErrorKind::kUnsupported, "lakedex writes Hudi table versions 8 and 9, not {}", version);
  const std::string type = OneOf("the table type (cow or mor)",
                                 TextOption(options, option::kTableType).value_or(std::string(hudi::kCopyOnWrite)),
                                 {std::string(hudi::kCopyOnWrite), std::string(hudi::kMergeOnRead)});
  const std::string name = TextOption(options, property::kName).value_or(std::string(NameOf(folder.Locate(""))));
  if (name.empty()) Reject("{} must not be empty", property::kName);

  hudi::TableConfig config = hudi::TableConfig::New(name, static_cast<int>(version), type);
  if (const auto database = TextOption(options, property::kDatabase)) config.Set(property::kDatabase, *database);
  config.Set(
      property::kTimeZone,
      OneOf(property::kTimeZone, Upper(TextOption(options, property::kTimeZone).value_or("LOCAL")), {"LOCAL", "UTC"}));
  SetKeys(config, options);
  SetMerging(config, options);
  return config;
}

void CheckOptionsFitTable(const Storage& table, const hudi::TableConfig& config, const Options& options) {
  const auto check = [&](std::string_view what, const std::optional<std::string>& asked, std::string_view stored) {
    if (!asked || *asked == stored) return;
    Reject("cannot write to {}: its {} is {}, but this write asks for '{}'. Leave that out, or use a new table.",
           table.Locate(""), what, stored.empty() ? "not set" : fmt::format("'{}'", stored), *asked);
  };
  const auto zone = TextOption(options, property::kTimeZone);
  check("record key", TextOption(options, option::kKey), Join(config.key_fields(), ","));
  check("precombine field", TextOption(options, option::kPrecombine), Join(config.precombine_fields(), ","));
  check("partition field", TextOption(options, option::kPartitionBy), Join(config.partition_fields(), ","));
  check("table type", TextOption(options, option::kTableType),
        config.is_merge_on_read() ? hudi::kMergeOnRead : hudi::kCopyOnWrite);
  check("name", TextOption(options, property::kName), config.Get(property::kName));
  check("table version", TextOption(options, kVersionOption), std::to_string(config.version()));
  check("timeline zone", zone ? std::optional(Upper(*zone)) : std::nullopt, config.uses_utc() ? "UTC" : "LOCAL");
  check("key generator", KeyGeneratorAskedFor(options), config.key_generator());
  check("merge mode", MergeModeAskedFor(options), config.merge_mode());
  for (const char* name : {property::kHiveStyle, property::kUrlEncode})
    check(name, BoolText(options, name), config.IsOn(name) ? "true" : "false");
}

}  // namespace lakedex
