#include "table/hudi/options/stored_options.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/crc32.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/layout/payloads.h"
#include "table/hudi/layout/properties.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/shown_retention.h"
#include "write_index/registry.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kPath = ".hoodie/lakedex.properties";
constexpr const char* kFormatVersion = "format.version";
constexpr const char* kChecksum = "checksum";

/// Keys would land in other files under another value of these.
constexpr std::array kBinding = {option::kIndex, kBucketCountOption, kHashFieldsOption};

/// Later writes get these without asking, and may override them.
bool IsOfIndex(std::string_view name) {
  return name == option::kIndex || name.starts_with("hoodie.bucket.index.") ||
         name.starts_with("hoodie.index.hbase.") || name.ends_with(".index.update.partition.path");
}

bool IsOfServices(std::string_view name) {
  constexpr std::array kPrefixes = {"hoodie.clean.",
                                    "hoodie.keep.",
                                    "hoodie.archive.",
                                    "lakedex.archive.",
                                    "hoodie.compact.inline",
                                    "hoodie.clustering.inline",
                                    "hoodie.clustering.plan.strategy.sort.",
                                    "hoodie.layout.optimize."};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// What the user has been asked once, or has chosen once, about the table's input.
bool IsOfInput(std::string_view name) {
  constexpr std::array kNames = {option::kKeyZone,       option::kKeyScope,       option::kPayload,  option::kMergeMode,
                                 property::kDeleteField, property::kDeleteMarker, kBucketRulesOption};
  return std::ranges::count(kNames, name) > 0 || name.starts_with("lakedex.deletes.") ||
         (name.starts_with("lakedex.debezium.") && name != "lakedex.debezium.source");
}

bool IsCountToRetain(const Options::value_type& option) {
  return option.first.starts_with("hoodie.clean.") && option.first.ends_with(".retained");
}

bool NamesRetention(const Options& options) {
  return options.contains(option::kCleanPolicy) || std::ranges::any_of(options, IsCountToRetain);
}

std::string ChecksumOf(const Options& options) { return std::to_string(Crc32(FormatProperties(options))); }

/// A number to retain that is given without a policy chooses its own, whichever was stored.
void ForgetOtherPolicies(Options& stored, const Options& given) {
  if (given.contains(option::kCleanPolicy) || std::ranges::none_of(given, IsCountToRetain)) return;
  std::erase_if(stored, IsCountToRetain);
  stored.erase(option::kCleanPolicy);
}

std::optional<std::string> NameOfHudiType(const Options& options) {
  static const std::map<std::string, std::string> kNames = {{"SIMPLE", "simple"},
                                                            {"GLOBAL_SIMPLE", "global_simple"},
                                                            {"BLOOM", "bloom"},
                                                            {"GLOBAL_BLOOM", "global_bloom"},
                                                            {"BUCKET", "bucket"},
                                                            {"RECORD_INDEX", "record"},
                                                            {"GLOBAL_RECORD_LEVEL_INDEX", "record"},
                                                            {"RECORD_LEVEL_INDEX", "partitioned_record"},
                                                            {"HBASE", "hbase"}};
  const auto type = TextOption(options, option::kIndexType);
  if (!type) return std::nullopt;
  const auto found = kNames.find(Upper(*type));
  if (found == kNames.end()) {
    std::vector<std::string> types;
    for (const auto& [known, name] : kNames) types.push_back(known);
    Reject("lakedex has no index for {}={}. Use one of {}.", option::kIndexType, *type, Join(types, ", "));
  }
  const std::string engine = Upper(TextOption(options, option::kBucketEngine).value_or("SIMPLE"));
  if (engine != "SIMPLE" && engine != "CONSISTENT_HASHING")
    Reject("{} must be SIMPLE or CONSISTENT_HASHING, not '{}'", option::kBucketEngine, engine);
  return found->second == "bucket" && engine != "SIMPLE" ? "consistent_bucket" : found->second;
}

/// Whether the table's own properties make it needless to store the option.
bool IsRecorded(const TableConfig& config, std::string_view name) {
  if (name == option::kPayload || name == option::kMergeMode) return config.records_merging();
  return (name == property::kDeleteField || name == property::kDeleteMarker) && !config.Get(name).empty();
}

/// A key that holds its partition's values cannot be in two partitions.
bool MayRepeatKeys(const TableConfig& config) {
  const std::vector<std::string> keys = config.key_fields();
  const auto is_key = [&](const std::string& field) { return std::ranges::count(keys, field) > 0; };
  return !keys.empty() && !std::ranges::all_of(config.partition_fields(), is_key);
}

void Save(Storage& table, Options options) {
  const std::string checksum = ChecksumOf(options);
  options[kChecksum] = checksum;
  options[kFormatVersion] = "1";
  table.Put(kPath, FormatProperties(options));
}

Options Load(const Storage& table) {
  if (!table.Exists(kPath)) return {};
  Options stored = Reading(table.Locate(kPath), [&] { return ParseProperties(table.Read(kPath)); });
  const std::string version = TextOption(stored, kFormatVersion).value_or("");
  if (ParseInteger(version) > 1)
    Fail(ErrorKind::kUnsupported, "{} was written by a newer lakedex. Upgrade.", table.Locate(kPath));
  stored.erase(kFormatVersion);
  const auto checksum = stored.extract(kChecksum);  // Release 0.1.0 wrote none.
  const auto is_sound = [](const auto& option) {
    return (IsOfIndex(option.first) || IsOfServices(option.first) || IsOfInput(option.first)) &&
           IsHonoured(option.first);
  };
  if (version != "1" || stored.empty() || !std::ranges::all_of(stored, is_sound) ||
      (checksum && checksum.mapped() != ChecksumOf(stored))) {
    Fail(ErrorKind::kCorrupt,
         "{} is damaged. Restore it from a copy; or delete it, and give the next write the table's index and retention "
         "options.",
         table.Locate(kPath));
  }
  return stored;
}

}  // namespace

StoredOptions::StoredOptions(const Snapshot& table, const Options& options) : options_(options) {
  if (const auto name = NameOfHudiType(options);
      name && options_.emplace(option::kIndex, *name).first->second != *name) {
    Reject("the index is given as '{}' and as {}={}. Give one of them.", options_.at(option::kIndex),
           option::kIndexType, options.at(option::kIndexType));
  }
  is_named_ = options_.contains(option::kIndex);
  if (is_named_) FindWriteIndex(options_.at(option::kIndex));
  const bool switches = BoolOption(options, option::kSwitchIndex).value_or(false) && is_named_;
  const Options found = Load(table.storage());
  Options stored = found;
  if (switches) std::erase_if(stored, [](const auto& option) { return IsOfIndex(option.first); });
  ForgetOtherPolicies(stored, options);
  if (options.contains(option::kPayload)) stored.erase(option::kMergeMode);
  if (options.contains(option::kMergeMode)) stored.erase(option::kPayload);
  for (const char* name : kBinding) {
    const auto asked = TextOption(options_, name);
    if (!asked || !stored.contains(name) || *asked == stored.at(name)) continue;
    Reject(
        "cannot write to {}: it was written with {}={}, but this write asks for {}, so keys could be doubled. Leave "
        "the option out; or, to change the index for good, set {}=true.",
        table.location(), name, stored.at(name), *asked, option::kSwitchIndex);
  }
  options_.insert(stored.begin(), stored.end());
  if (table.timeline().commits().empty() && BoolOption(options, option::kConsistentTimestamps) == true)
    options_.emplace(option::kKeyZone, "UTC");
  if (!NamesRetention(options_) && !table.config().is_ours()) options_.merge(RetentionShown(table));
  knows_retention_ = NamesRetention(options_) || table.config().is_ours();
  const std::string record_index = RecordIndexName(table);
  const std::string scope = TextOption(options_, option::kKeyScope).value_or(kUnknownKeyScope);
  if (scope != "partition" && scope != "table" && scope != kUnknownKeyScope)
    Reject("{} must be partition or table, not '{}'", option::kKeyScope, scope);
  if (!options_.contains(option::kIndex) && record_index.empty() && !table.config().is_ours() &&
      MayRepeatKeys(table.config()))
    options_.emplace(option::kKeyScope, kUnknownKeyScope);
  const char* searching = scope == "table" ? "global_simple" : "simple";
  index_ = options_.emplace(option::kIndex, record_index.empty() ? searching : record_index).first->second;
  is_settled_ = stored.contains(option::kIndex);
  const bool settles = is_named_ && !is_settled_ && !options_.contains(kKnownPartitionsOption);
  if (settles && OpenWriteIndex(index_, table, options_)->traits().buckets != Buckets::kNone) {
    options_.emplace(kBucketCountOption, std::to_string(kDefaultBucketCount));
    options_.emplace(kHashFieldsOption, Join(table.config().key_fields(), ","));
  }
  for (const auto& [name, value] : options_) {
    if (IsRecorded(table.config(), name) || (name == option::kKeyScope && value == kUnknownKeyScope)) continue;
    if (IsOfServices(name) || IsOfInput(name) || (settles && IsOfIndex(name))) stored[name] = value;
  }
  if (stored != found) to_store_ = std::move(stored);
}

void StoredOptions::Withdraw(Storage& table) const {
  if (to_store_.empty()) return;
  replaced_ ? table.Put(kPath, *replaced_) : table.Delete(kPath);
}

void StoredOptions::Store(Storage& table) {
  if (to_store_.empty()) return;
  if (table.Exists(kPath)) replaced_ = table.Read(kPath);
  Save(table, to_store_);
}

void StoreKeyScope(Storage& table, const std::string& scope) {
  Options stored = Load(table);
  stored[option::kKeyScope] = scope;
  Save(table, std::move(stored));
}

}  // namespace lakedex::hudi
