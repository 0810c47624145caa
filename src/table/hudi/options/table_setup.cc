#include "table/hudi/options/table_setup.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/keys/key_generator.h"
#include "table/hudi/keys/time_partitions.h"
#include "table/hudi/layout/payloads.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/timeline/timeline_zone.h"
#include "write/core/new_folder.h"

namespace lakedex::hudi {
namespace {

constexpr const char* kVersionOption = "hoodie.write.table.version";
/// Each is an option too, under the same name.
constexpr std::array kMergeProperties = {property::kDeleteField, property::kDeleteMarker, property::kPartialMode,
                                         property::kPlaceholder};

std::string OneOf(const char* what, const std::string& value, const std::vector<std::string>& allowed) {
  if (std::ranges::find(allowed, value) == allowed.end())
    Reject("{} must be {}, not '{}'", what, Join(allowed, " or "), value);
  return value;
}

std::optional<std::string> KeyGeneratorAskedFor(const Options& options) {
  const auto java_class = TextOption(options, "hoodie.datasource.write.keygenerator.class");
  if (java_class && !java_class->empty()) return KeyGeneratorOfClass(*java_class);
  const auto type = TextOption(options, "hoodie.datasource.write.keygenerator.type");
  return type ? std::optional(Upper(*type).substr(0, Upper(*type).rfind("_AVRO"))) : std::nullopt;
}

/// What the options say of merging, as the properties of version 9 and the payload class, if they name one.
Properties MergingAskedFor(const Options& options) {
  const std::string payload = TextOption(options, option::kPayload).value_or("");
  const std::optional<Properties> implied = payload.empty() ? Properties() : PropertiesOfPayload(payload);
  const std::string strategy = TextOption(options, option::kMergeStrategy).value_or("");
  const bool is_own_strategy = strategy.empty() || strategy == kEventTimeStrategy || strategy == kCommitTimeStrategy ||
                               strategy == kPayloadStrategy;
  if (!implied || !is_own_strategy) {
    Fail(ErrorKind::kUnsupported,
         "the {} {} is Java code, which lakedex cannot run. Merge by a precombine field, or write with Spark.",
         implied ? "merger" : "payload class", implied ? strategy : payload);
  }
  Properties asked = *implied;
  if (!payload.empty()) asked[property::kPayloadClass] = payload;
  const std::string mode = Upper(TextOption(options, option::kMergeMode).value_or(""));
  if (!mode.empty() && (mode != "CUSTOM" || payload.empty())) {
    OneOf(option::kMergeMode, mode, {std::string(kEventTime), std::string(kCommitTime)});
    if (asked.emplace(property::kMergeMode, mode).first->second != mode)
      Reject("{}={} contradicts the payload class {}. Give one of them.", option::kMergeMode, mode, payload);
  }
  for (const char* name : kMergeProperties) {
    if (const auto value = TextOption(options, name); value && !value->empty()) asked[name] = *value;
  }
  if (asked.contains(property::kDeleteField) != asked.contains(property::kDeleteMarker))
    Reject("hoodie.payload.delete.field and hoodie.payload.delete.marker go together. Give both.");
  return asked;
}

/// Whether the table's payload class chooses the precombine columns, whatever a job names.
bool OrdersByPayload(const TableConfig& config) {
  return std::ranges::any_of(std::array{property::kPayloadClass, property::kLegacyPayloadClass}, [&](const char* name) {
    return PropertiesOfPayload(config.Get(name)).value_or(Properties()).contains(property::kOrderingFields);
  });
}

std::optional<std::string> BoolText(const Options& options, const char* name) {
  const auto value = BoolOption(options, name);
  return value ? std::optional<std::string>(*value ? "true" : "false") : std::nullopt;
}

/// "city,day" for "city:SIMPLE,day:TIMESTAMP".
std::string FieldNames(const std::string& typed) {
  return Join(TableConfig({{property::kPartitionFields, typed}}).partition_fields(), ",");
}

void CheckFieldsSuitGenerator(const TableConfig& config, const std::string& generator) {
  const size_t keys = config.key_fields().size();
  const std::vector<std::string> partitions = SplitList(config.Get(property::kPartitionFields));
  const bool takes_one_each = generator == "SIMPLE" || generator == "TIMESTAMP";
  if ((takes_one_each && (keys > 1 || partitions.size() != 1)) ||
      (generator == "NON_PARTITION" && !partitions.empty())) {
    Reject("the {} key generator does not take {} key and {} partition columns. Leave the generator out.", generator,
           keys, partitions.size());
  }
  for (const std::string& field : partitions) {
    const bool is_typed = Upper(field).ends_with(":SIMPLE") || Upper(field).ends_with(":TIMESTAMP");
    if (generator == "CUSTOM" ? !is_typed : field.find(':') != std::string::npos)
      Reject(
          "'{}' is no partition field for the {} key generator. The CUSTOM one alone takes 'name:SIMPLE' or "
          "'name:TIMESTAMP'.",
          field, generator);
  }
}

/// As in Spark, the options imply it unless they name it.
std::string KeyGeneratorOfNewTable(const TableConfig& config, const Options& options) {
  if (const auto asked = KeyGeneratorAskedFor(options)) return *asked;
  if (config.Get(property::kPartitionFields).find(':') != std::string::npos) return "CUSTOM";
  return DefaultKeyGenerator(std::max<size_t>(config.key_fields().size(), 1), config.partition_fields().size());
}

/// Spark takes its own machine's zone wherever the timestamp generator's properties name none.
void RecordKeyZone(TableConfig& config, const Options& options) {
  const KeyGenerator generator = KeyGenerator::Of(config);  // It checks the formats and the zones.
  if (generator.time_fields.empty() || !generator.time_partitions->depends_on_jvm_zone()) return;
  TimeZone::OfOption(options, option::kKeyZone);
  config.Set(config.Get(time_property::kOutputZone).empty() ? time_property::kOutputZone : time_property::kInputZone,
             TextOption(options, option::kKeyZone).value_or("UTC"));
}

void SetKeys(TableConfig& config, const Options& options) {
  for (const auto& [name, key] :
       {std::pair(option::kKey, property::kKeyFields), std::pair(option::kPartitionBy, property::kPartitionFields)}) {
    if (const auto fields = TextOption(options, name); fields && !fields->empty()) config.Set(key, *fields);
  }
  if (const auto meta_fields = BoolText(options, property::kMetaFields))
    config.Set(property::kMetaFields, *meta_fields);
  const std::string operation = TextOption(options, kOperationOption).value_or("upsert");
  if (config.key_fields().empty() && (operation == "upsert" || !config.has_meta_fields())) {
    Reject(
        "a new table needs a record key. Give key= (--key), the columns that identify a row; or, for rows that are "
        "only ever added, use the operation insert, which generates keys in the meta fields.");
  }

  const std::string generator = KeyGeneratorOfNewTable(config, options);
  CheckFieldsSuitGenerator(config, generator);
  if (config.is_version_6()) {
    config.Set(property::kKeyGeneratorClass, ClassOfKeyGenerator(generator));
  } else {
    config.Set(property::kKeyGenerator, generator);
  }
  for (const char* name : {property::kHiveStyle, property::kUrlEncode})
    config.Set(name, BoolText(options, name).value_or("false"));
  if (BoolOption(options, property::kSlashDates) == true) config.Set(property::kSlashDates, "true");
  // On merge-on-read, Spark's upserts turn the option off, and then refuse a table that has it on.
  if (BoolOption(options, property::kDropsPartitionColumns) == true && !config.is_merge_on_read())
    config.Set(property::kDropsPartitionColumns, "true");
  if (config.IsOn(property::kSlashDates) && config.IsOn(property::kHiveStyle))
    Reject("{} does not go with hive-style partitioning. Leave one of them out.", property::kSlashDates);
  for (const char* name : time_property::kAll) {
    const std::optional<std::string> value = TextOption(options, name);
    if (value && generator != "TIMESTAMP" && generator != "CUSTOM")
      Reject("{} is for the timestamp key generator. Set hoodie.datasource.write.keygenerator.type=TIMESTAMP too.",
             name);
    if (value) config.Set(name, *value);
  }
  RecordKeyZone(config, options);
}

void SetMerging(TableConfig& config, const Options& options) {
  const std::string fields = TextOption(options, option::kPrecombine).value_or("");
  if (!fields.empty())
    config.Set(config.version() >= 9 ? property::kOrderingFields : property::kPrecombineField, fields);
  if (config.version() < 9 && config.precombine_fields().size() > 1)
    Reject("several precombine columns need table version 9");

  Properties asked = MergingAskedFor(options);
  const bool by_event_time =
      asked.emplace(property::kMergeMode, fields.empty() ? kCommitTime : kEventTime).first->second == kEventTime;
  const auto named = asked.extract(property::kPayloadClass);
  const bool does_more = named && PropertiesOfPayload(named.mapped())->size() > 1;
  if (config.version() >= 9) {
    for (const auto& [name, value] : asked) config.Set(name, value);
    if (does_more) config.Set(property::kLegacyPayloadClass, named.mapped());
    return;
  }
  config.Set(property::kPayloadClass, does_more       ? named.mapped()
                                      : by_event_time ? kEventTimePayload
                                                      : kCommitTimePayload);
  if (config.is_version_6()) return config.Set(property::kMergeStrategyV6, kEventTimeStrategy);  // For all.
  config.Set(property::kMergeMode, does_more ? "CUSTOM" : asked.at(property::kMergeMode));
  config.Set(property::kMergeStrategy, does_more       ? kPayloadStrategy
                                       : by_event_time ? kEventTimeStrategy
                                                       : kCommitTimeStrategy);
}

void SetChangeLogs(TableConfig& config, const Options& options) {
  if (BoolOption(options, property::kChangeLogs) != true) return;
  config.Set(property::kChangeLogs, "true");
  config.Set(property::kChangeLogMode,
             OneOf(property::kChangeLogMode,
                   Upper(TextOption(options, property::kChangeLogMode).value_or("DATA_BEFORE_AFTER")),
                   {"OP_KEY_ONLY", "DATA_BEFORE", "DATA_BEFORE_AFTER"}));
  config.Set(property::kCreatedByLakedex, "true");
}

}  // namespace

TableConfig ConfigForNewTable(const Storage& folder, const Options& options) {
  CheckFolderIsFree(folder, [&](const std::string& name) {
    const auto is_instant = [](const std::string& file) { return IsDigits(file.substr(0, 1)); };
    return name == kMetaFolder && folder.ListNames(JoinPath(name, "timeline")).empty() &&
           std::ranges::none_of(folder.ListNames(name), is_instant);
  });
  const int64_t version = IntegerOption(options, kVersionOption, 0).value_or(9);
  if (version != 6 && version != 8 && version != 9)
    Fail(ErrorKind::kUnsupported, "lakedex creates Hudi table versions 6, 8 and 9, not {}", version);
  const std::string type =
      OneOf("the table type (cow or mor)", TextOption(options, option::kTableType).value_or(std::string(kCopyOnWrite)),
            {std::string(kCopyOnWrite), std::string(kMergeOnRead)});
  const std::string name = TextOption(options, property::kName).value_or(std::string(NameOf(folder.Locate(""))));
  if (name.empty()) Reject("{} must not be empty", property::kName);

  TableConfig config = TableConfig::New(name, static_cast<int>(version), type);
  if (const auto database = TextOption(options, property::kDatabase)) config.Set(property::kDatabase, *database);
  config.Set(
      property::kTimeZone,
      OneOf(property::kTimeZone, Upper(TextOption(options, property::kTimeZone).value_or("UTC")), {"LOCAL", "UTC"}));
  SetKeys(config, options);
  SetMerging(config, options);
  SetChangeLogs(config, options);
  // Hudi 0.15 takes these for plain column names, so the types are found again from the rows.
  if (config.is_version_6() && !config.partition_fields().empty())
    config.Set(property::kPartitionFields, Join(config.partition_fields(), ","));
  return config;
}

TableConfig WithUnrecorded(TableConfig config, const Options& options) {
  const Properties asked = MergingAskedFor(options);
  if (!config.records_merging()) {
    const char* name = asked.contains(property::kPayloadClass) ? property::kPayloadClass : property::kMergeMode;
    if (asked.contains(name)) config.Set(name, asked.at(name));
  }
  // A delete that is marked so is logged as any other, so readers need not know of the marker.
  if (config.Get(property::kDeleteField).empty() && options.contains(property::kDeleteField)) {
    for (const char* name : {property::kDeleteField, property::kDeleteMarker})
      config.Set(name, TextOption(asked, name).value_or(""));
  }
  if (const auto slashes = BoolText(options, property::kSlashDates); slashes && !config.IsOn(property::kSlashDates))
    config.Set(property::kSlashDates, *slashes);
  for (const char* name : time_property::kAll) {
    if (const auto value = TextOption(options, name); value && TimeProperty(config, name).empty())
      config.Set(name, *value);
  }
  const std::string typed = TextOption(options, option::kPartitionBy).value_or("");
  if (config.key_generator() == "CUSTOM" && FieldNames(typed) == config.Get(property::kPartitionFields))
    config.Set(property::kPartitionFields, typed);
  return config;
}

void CheckOptionsFitTable(const Storage& table, const TableConfig& recorded, const Options& options) {
  const TableConfig config = WithUnrecorded(recorded, options);
  const auto check = [&](std::string_view what, const std::optional<std::string>& asked, std::string_view stored) {
    if (!asked || *asked == stored) return;
    Reject("cannot write to {}: its {} is {}, but this write asks for '{}'. Leave that out, or use a new table.",
           table.Locate(""), what, stored.empty() ? "not set" : fmt::format("'{}'", stored), *asked);
  };
  const auto zone = TextOption(options, property::kTimeZone);
  check("record key", TextOption(options, option::kKey), Join(config.key_fields(), ","));
  if (!OrdersByPayload(config))
    check("precombine field", TextOption(options, option::kPrecombine), Join(config.precombine_fields(), ","));
  const auto partitions = TextOption(options, option::kPartitionBy);
  check("partition field", partitions ? std::optional(FieldNames(*partitions)) : std::nullopt,
        Join(config.partition_fields(), ","));
  if (partitions && *partitions != FieldNames(*partitions))
    check("partition field", Upper(*partitions), Upper(Join(SplitList(config.Get(property::kPartitionFields)), ",")));
  check("table type", TextOption(options, option::kTableType), config.is_merge_on_read() ? kMergeOnRead : kCopyOnWrite);
  check("name", TextOption(options, property::kName), config.Get(property::kName));
  check("table version", TextOption(options, kVersionOption), std::to_string(config.version()));
  check("timeline zone", zone ? std::optional(Upper(*zone)) : std::nullopt, config.uses_utc() ? "UTC" : "LOCAL");
  check("key generator", KeyGeneratorAskedFor(options), config.key_generator());
  const Properties merging = MergingAskedFor(options);
  check("merge mode", TextOption(merging, property::kMergeMode), config.merge_mode());
  for (const char* name : kMergeProperties) check(name, TextOption(merging, name), config.Get(name));
  for (const char* name : {property::kHiveStyle, property::kUrlEncode, property::kDropsPartitionColumns,
                           property::kSlashDates, property::kChangeLogs}) {
    if (name != std::string_view(property::kDropsPartitionColumns) || !config.is_merge_on_read())
      check(name, BoolText(options, name), config.IsOn(name) ? "true" : "false");
  }
  check(property::kMetaFields, BoolText(options, property::kMetaFields), config.has_meta_fields() ? "true" : "false");
  for (const char* name : time_property::kAll) check(name, TextOption(options, name), TimeProperty(config, name));
  if (const auto named = TextOption(options, time_property::kZone);
      named && TimeProperty(recorded, time_property::kZone).empty() &&
      !TimeProperty(recorded, time_property::kOutputZone).empty())
    check(time_property::kOutputZone, named, TimeProperty(recorded, time_property::kOutputZone));
  if (config.uses_utc()) check("timeline zone", TextOption(options, kTimelineZoneOption), "UTC");
}

}  // namespace lakedex::hudi
