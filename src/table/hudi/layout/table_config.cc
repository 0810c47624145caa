#include "table/hudi/layout/table_config.h"

#include <array>

#include "base/columns.h"
#include "base/crc32.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/open/open.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/layout/payloads.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kPath = ".hoodie/hoodie.properties";
constexpr std::string_view kBackupPath = ".hoodie/hoodie.properties.backup";
constexpr const char* kChecksum = "hoodie.table.checksum";

/// The start of each class's name, and its type.
constexpr std::array<std::pair<const char*, const char*>, 5> kKeyGenerators = {{{"Simple", "SIMPLE"},
                                                                                {"Complex", "COMPLEX"},
                                                                                {"Nonpartitioned", "NON_PARTITION"},
                                                                                {"TimestampBased", "TIMESTAMP"},
                                                                                {"Custom", "CUSTOM"}}};

std::string ChecksumOf(const TableConfig& config) {
  return std::to_string(TableChecksum(config.Get(property::kDatabase), config.Get(property::kName)));
}

void Refuse(const Storage& table, bool is_used, std::string_view verb, std::string_view feature) {
  if (!is_used) return;
  Fail(ErrorKind::kUnsupported, "cannot {} {}: it {}, which lakedex does not support. Use Spark for this table.", verb,
       table.Locate(""), feature);
}

std::optional<std::string> ReadIfPresent(const Storage& table, std::string_view path) {
  if (!table.Exists(path)) return std::nullopt;
  try {
    return table.Read(path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    table.ForgetListings("");
    return std::nullopt;
  }
}

}  // namespace

uint32_t TableChecksum(std::string_view database, std::string_view table) {
  const std::string name = fmt::format("{}.{}", database, table);
  return Crc32(name);
}

std::string KeyGeneratorOfClass(std::string_view java_class) {
  for (const auto& [name, type] : kKeyGenerators) {
    for (const char* flavour : {"", "Avro"}) {
      if (java_class == fmt::format("org.apache.hudi.keygen.{}{}KeyGenerator", name, flavour)) return type;
    }
  }
  return std::string(java_class);
}

std::string ClassOfKeyGenerator(std::string_view type) {
  for (const auto& [name, known] : kKeyGenerators) {
    if (type == known) return fmt::format("org.apache.hudi.keygen.{}KeyGenerator", name);
  }
  return std::string(type);
}

std::string DefaultKeyGenerator(size_t key_fields, size_t partition_fields) {
  if (partition_fields == 0) return "NON_PARTITION";
  return key_fields == 1 && partition_fields == 1 ? "SIMPLE" : "COMPLEX";
}

TableConfig::TableConfig(Properties properties) : properties_(std::move(properties)) { ApplyPayload(); }

void TableConfig::Set(std::string_view key, std::string_view value) {
  properties_[std::string(key)] = value;
  ApplyPayload();
}

void TableConfig::ApplyPayload() {
  of_payload_.clear();
  const std::string strategy = Get(is_version_6() ? property::kMergeStrategyV6 : property::kMergeStrategy);
  if (!strategy.empty() && strategy != kEventTimeStrategy && strategy != kCommitTimeStrategy &&
      strategy != kPayloadStrategy)
    return;
  const std::string mode = Get(property::kMergeMode);
  of_payload_ = PropertiesOfPayload(Get(property::kPayloadClass)).value_or(Properties());
  if (!mode.empty() && mode != "CUSTOM") of_payload_.erase(property::kMergeMode);
}

TableConfig TableConfig::New(const std::string& name, int version, std::string_view type) {
  Properties properties = {{property::kName, name},
                           {property::kType, std::string(type)},
                           {property::kVersion, std::to_string(version)},
                           {property::kBaseFormat, "PARQUET"},
                           {property::kMetaFields, "true"},
                           {"hoodie.timeline.layout.version", version == 6 ? "1" : "2"},
                           {"hoodie.archivelog.folder", version == 6 ? "archived" : "history"},
                           {property::kDropsPartitionColumns, "false"}};
  if (version != 6) {
    properties.insert({{"hoodie.table.initial.version", std::to_string(version)},
                       {"hoodie.timeline.path", "timeline"},
                       {"hoodie.timeline.history.path", "history"}});
  }
  return TableConfig(std::move(properties));
}

bool TableConfig::IsStored(const Storage& table) { return table.Exists(kPath); }

std::optional<TableConfig> TableConfig::Load(const Storage& table) {
  bool is_damaged = false;
  // Hudi makes the backup, removes the file, writes it anew and removes the backup.
  for (const std::string_view path : {kPath, kBackupPath, kPath}) {
    const std::optional<std::string> text = ReadIfPresent(table, path);
    if (!text) continue;
    TableConfig config(Reading(table.Locate(path), [&] { return ParseProperties(*text); }));
    const std::string checksum = config.Get(kChecksum);
    is_damaged = config.Get(property::kName).empty() || (!checksum.empty() && checksum != ChecksumOf(config));
    if (!is_damaged) return config;
  }
  if (!is_damaged) return std::nullopt;
  Fail(ErrorKind::kCorrupt, "{} is damaged: its table name does not match its checksum. Restore it from a copy.",
       table.Locate(kPath));
}

void TableConfig::Store(Storage& table) const {
  Properties properties = properties_;
  properties[kChecksum] = ChecksumOf(*this);
  table.Put(kPath, FormatProperties(properties));
  table.Delete(kBackupPath);
}

std::string TableConfig::Get(std::string_view key) const {
  return TextOption(of_payload_, key).value_or(TextOption(properties_, key).value_or(""));
}

bool TableConfig::has_orc_files() const { return Upper(Get(property::kBaseFormat)) == "ORC"; }
bool TableConfig::IsOn(std::string_view key) const { return Lower(Get(key)) == "true"; }
int TableConfig::version() const { return static_cast<int>(ParseInteger(Get(property::kVersion)).value_or(0)); }

/// Hudi's writers record at least one of the last three. We record one only for change logs, and then leave a mark.
bool TableConfig::is_ours() const {
  const auto has = [&](const char* key) { return properties_.contains(key); };
  if (has(property::kCreatedByLakedex)) return true;
  return has(property::kTimeZone) && has(property::kUrlEncode) && !has("hoodie.partition.metafile.use.base.format") &&
         !has(property::kChangeLogs) && !has(property::kCreateSchema);
}

std::string TableConfig::timeline_folder() const {
  if (is_version_6()) return std::string(kMetaFolder);
  const std::string name = Get("hoodie.timeline.path");
  return JoinPath(kMetaFolder, name.empty() ? "timeline" : NameOf(name));
}

std::string TableConfig::history_folder() const {
  const std::string name = Get(is_version_6() ? "hoodie.archivelog.folder" : "hoodie.timeline.history.path");
  if (name.empty() || name.ends_with("..")) return JoinPath(timeline_folder(), is_version_6() ? "archived" : "history");
  return JoinPath(timeline_folder(), NameOf(name));
}

std::vector<std::string> TableConfig::key_fields() const { return SplitList(Get(property::kKeyFields)); }

std::vector<std::string> TableConfig::partition_fields() const {
  std::vector<std::string> fields = SplitList(Get(property::kPartitionFields));
  for (std::string& field : fields) field.resize(std::min(field.find(':'), field.size()));  // As in "day:TIMESTAMP".
  return fields;
}

std::vector<std::string> TableConfig::precombine_fields() const {
  const std::string fields = Get(property::kOrderingFields);
  return SplitList(fields.empty() ? Get(property::kPrecombineField) : fields);
}

bool TableConfig::records_merging() const {
  return !Get(property::kMergeMode).empty() || !Get(property::kPayloadClass).empty() || is_merge_on_read();
}

std::string TableConfig::merge_mode() const {
  if (std::string mode = Get(property::kMergeMode); !mode.empty()) return mode;
  const std::string strategy = Get(property::kMergeStrategyV6);
  if (!strategy.empty() && strategy != kEventTimeStrategy && strategy != kCommitTimeStrategy) return "CUSTOM";
  if (!Get(property::kPayloadClass).empty()) return "CUSTOM";
  return std::string(precombine_fields().empty() || is_version_6() ? kCommitTime : kEventTime);
}

std::vector<std::string> TableConfig::ordering_fields() const {
  return merge_mode() == kEventTime ? precombine_fields() : std::vector<std::string>();
}

std::vector<std::string> TableConfig::combining_fields() const {
  return is_version_6() ? precombine_fields() : ordering_fields();
}

std::vector<std::string> TableConfig::CombiningFieldsOf(const arrow::Schema& schema) const {
  std::vector<std::string> fields = combining_fields();
  if (ordering_fields().empty())
    std::erase_if(fields, [&](const std::string& field) { return !FindField(schema, field); });
  return fields;
}

std::vector<std::string> TableConfig::BatchCombiningFieldsOf(const arrow::Schema& schema) const {
  const std::vector<std::string> fields = precombine_fields();
  const bool uses_precombine = of_payload_.size() > 1 && !fields.empty() && FindField(schema, fields[0]);
  return uses_precombine ? fields : CombiningFieldsOf(schema);
}

std::vector<DeleteMarker> TableConfig::delete_markers() const {
  std::vector<DeleteMarker> markers = {{kOperationColumn, {"D", "-U"}}};
  const std::string marker = Get(property::kDeleteMarker);
  if (marker.empty()) return markers;
  const bool ignores_case = of_payload_.contains(property::kDeleteMarker);
  markers.push_back(
      {Get(property::kDeleteField), ignores_case ? std::vector{Lower(marker), Upper(marker)} : std::vector{marker}});
  return markers;
}

GapRule TableConfig::gap_rule() const {
  const std::string mode = Get(property::kPartialMode);
  if (mode == "IGNORE_DEFAULTS") return {GapRule::Kind::kNulls};
  const std::string placeholder = Get(property::kPlaceholder);
  return mode == "FILL_UNAVAILABLE" && !placeholder.empty() ? GapRule{GapRule::Kind::kPlaceholders, placeholder}
                                                            : GapRule();
}

std::string TableConfig::key_generator() const {
  const std::string type = Get(property::kKeyGenerator);
  if (!type.empty() && type != "USER_PROVIDED") return type.substr(0, type.rfind("_AVRO"));
  const std::string java_class = Get(property::kKeyGeneratorClass);
  if (!java_class.empty()) return KeyGeneratorOfClass(java_class);
  return DefaultKeyGenerator(key_fields().size(), partition_fields().size());
}

void TableConfig::CheckReadable(const Storage& table) const {
  const auto refuse = [&](bool is_used, std::string_view feature) { Refuse(table, is_used, "open", feature); };
  const auto is_not = [&](std::string_view key, std::string_view usual) {
    return !Get(key).empty() && Lower(Get(key)) != usual;
  };
  if (version() < 5) {
    Fail(ErrorKind::kUnsupported,
         "cannot open {}: it has Hudi table version {}, and lakedex needs 5, 6, 8 or 9. One write with Hudi 0.14 or "
         "0.15 upgrades it.",
         table.Locate(""), version());
  }
  refuse(version() == 7 || version() > 9, fmt::format("has Hudi table version {} (not 5, 6, 8 or 9)", version()));
  refuse(is_not(property::kBaseFormat, "parquet") && !has_orc_files(),
         fmt::format("has {} base files", Get(property::kBaseFormat)));
  refuse(IsOn("hoodie.table.multiple.base.file.formats.enable"), "mixes base file formats");
  refuse(is_not("hoodie.table.format", "native"), fmt::format("has the table format '{}'", Get("hoodie.table.format")));
  refuse(!has_meta_fields() && is_merge_on_read() && key_fields().empty(), "has neither meta fields nor key columns");
  refuse(!Get("hoodie.bootstrap.base.path").empty(), "is bootstrapped from other files (hoodie.bootstrap.base.path)");
}

void TableConfig::CheckMergeable(const Storage& table) const {
  const auto refuse = [&](bool is_used, std::string_view feature) {
    Refuse(table, is_used, "merge the rows of", feature);
  };
  std::string merger = Get(property::kPayloadClass);
  if (merger.empty() || PropertiesOfPayload(merger))
    merger = "the merger " + Get(is_version_6() ? property::kMergeStrategyV6 : property::kMergeStrategy);
  refuse(merge_mode() != kEventTime && merge_mode() != kCommitTime,
         fmt::format("merges rows with custom Java code ({})", merger));
  const std::string partial = Get(property::kPartialMode);
  refuse(!partial.empty() && partial != "NONE" && partial != "IGNORE_DEFAULTS" && partial != "FILL_UNAVAILABLE",
         fmt::format("has {}={}", property::kPartialMode, partial));
}

void TableConfig::CheckWritable(const Storage& table) const {
  const auto refuse = [&](bool is_used, std::string_view feature) { Refuse(table, is_used, "write to", feature); };
  const std::string generator = key_generator();
  refuse(ClassOfKeyGenerator(generator) == generator, fmt::format("uses the key generator {}", generator));
  refuse(!has_meta_fields() && key_fields().empty(), "has neither meta fields nor key columns");
  const std::string parser = Get("hoodie.keygen.datetime.parser.class");
  refuse(!parser.empty() && !parser.starts_with("org.apache.hudi.keygen.parser."), "parses times with " + parser);
  CheckMergeable(table);
  if (has_orc_files()) {
    Fail(ErrorKind::kUnsupported,
         "cannot write to {}: it has ORC base files, which lakedex only reads. Write it with Spark, or copy its rows "
         "to a new table.",
         table.Locate(""));
  }
}

}  // namespace lakedex::hudi
