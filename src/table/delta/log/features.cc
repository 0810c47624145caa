#include "table/delta/log/features.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex::delta {
namespace {

constexpr int kListsReaderFeatures = 3;
constexpr int kListsWriterFeatures = 7;

struct Feature {
  std::string_view name;
  int implied_from = kListsWriterFeatures;  ///< A writer version.
  bool binds_readers = false;
  /// The property that turns it on in a new table, and the value that does not.
  const char* property = nullptr;
  std::string_view off = "false";
};

/// Those that we honour, or that ask nothing until a column uses them.
constexpr std::array<Feature, 22> kFeatures = {{
    {"appendOnly", 2, false, "delta.appendOnly"},
    {"invariants", 2},
    {"checkConstraints", 3},
    {"changeDataFeed", 4, false, "delta.enableChangeDataFeed"},
    {"generatedColumns", 4},
    {"columnMapping", 5, true, "delta.columnMapping.mode", "none"},
    {"identityColumns", 6},
    {"allowColumnDefaults"},
    {"checkpointProtection"},
    {"clustering"},
    {"deletionVectors", kListsWriterFeatures, true, property::kVectors},
    {"domainMetadata"},
    {"inCommitTimestamp", kListsWriterFeatures, false, "delta.enableInCommitTimestamps"},
    {"rowTracking", kListsWriterFeatures, false, "delta.enableRowTracking"},
    {"timestampNtz", kListsWriterFeatures, true},
    {"typeWidening", kListsWriterFeatures, true},
    {"typeWidening-preview", kListsWriterFeatures, true},
    {"v2Checkpoint", kListsWriterFeatures, true, "delta.checkpointPolicy", "classic"},
    {"vacuumProtocolCheck", kListsWriterFeatures, true},
    {"variantType", kListsWriterFeatures, true},
    {"variantType-preview", kListsWriterFeatures, true},
    {"geospatial", kListsWriterFeatures, true},
}};

const Feature* FindFeature(std::string_view name) {
  const auto* found = std::ranges::find(kFeatures, name, &Feature::name);
  return found == kFeatures.end() ? nullptr : found;
}

/// An older version where one implies all the features, since more engines can write that.
Json ProtocolOf(const std::set<std::string>& features) {
  int writer = 2;
  Json for_readers = Json::array();
  for (const std::string& name : features) {
    writer = std::max(writer, FindFeature(name)->implied_from);
    if (FindFeature(name)->binds_readers) for_readers.push_back(name);
  }
  const int reader = for_readers.empty() ? 1 : for_readers == Json::array({"columnMapping"}) ? 2 : kListsReaderFeatures;
  Json protocol = {{"minReaderVersion", reader}, {"minWriterVersion", writer}};
  if (reader == kListsReaderFeatures) protocol["readerFeatures"] = for_readers;
  if (writer == kListsWriterFeatures) protocol["writerFeatures"] = features;
  return protocol;
}

std::set<std::string> FeaturesTurnedOn(const Options& properties) {
  std::set<std::string> features;
  for (const Feature& feature : kFeatures) {
    const auto value = feature.property != nullptr ? TextOption(properties, feature.property) : std::nullopt;
    if (value && Lower(*value) != feature.off) features.emplace(feature.name);
  }
  return features;
}

void CheckOneOf(const Options& properties, const std::string& name, const std::vector<std::string>& values) {
  if (std::ranges::count(values, properties.at(name)) == 0)
    Reject("{} must be {}, not '{}'", name, Join(values, " or "), properties.at(name));
}

/// Throws unless we set such a property, and its value is one that other engines parse.
void CheckProperty(const Options& properties, const std::string& name) {
  static const std::map<std::string, int64_t> kLeastValues = {
      {"delta.checkpointInterval", 1}, {"delta.dataSkippingNumIndexedCols", -1}, {"delta.targetFileSize", 1}};
  std::vector<std::string> switches = {"delta.checkpoint.writeStatsAsJson", "delta.checkpoint.writeStatsAsStruct",
                                       "delta.enableExpiredLogCleanup"};
  for (const Feature& feature : kFeatures) {
    if (feature.property != nullptr) switches.emplace_back(feature.property);
  }
  if (name == "delta.columnMapping.mode") return CheckOneOf(properties, name, {"none", "name", "id"});
  if (name == "delta.checkpointPolicy") return CheckOneOf(properties, name, {"classic", "v2"});
  if (name == "delta.parquet.compression.codec")
    return CheckOneOf(properties, name, {"uncompressed", "snappy", "gzip", "zstd"});
  if (std::ranges::count(switches, name) > 0) return void(BoolOption(properties, name));
  if (kLeastValues.contains(name)) return void(IntegerOption(properties, name, kLeastValues.at(name)));
  if (name == property::kFileRetention || name == property::kLogRetention) return void(DurationOf(properties, name));
  if (name == property::kStatisticsColumns || name.starts_with(property::kConstraintPrefix)) return;
  Reject("lakedex does not set the table property '{}'.{} See docs/delta.md for those that it does.", name,
         DidYouMean(name, switches));
}

}  // namespace

Features::Features(const Json& protocol, const Json& metadata)
    : writer_version_(protocol.value("minWriterVersion", 0)) {
  for (const Json& feature : Member(protocol, "writerFeatures")) listed_.insert(feature.get<std::string>());
  for (const Feature& feature : kFeatures) {
    if (writer_version_ < kListsWriterFeatures && feature.implied_from <= writer_version_)
      listed_.emplace(feature.name);
  }
  if (protocol.at("minReaderVersion") == 1) listed_.erase("columnMapping");
  for (const auto& entry : Member(metadata, "configuration").items()) {
    if (entry.value().is_string()) properties_[entry.key()] = entry.value();
  }
}

void Features::CheckWritable(const std::string& table) const {
  const auto refuse = [&](const std::string& cause) {
    Fail(ErrorKind::kUnsupported, "cannot write to {}: {}. Change it with the engine that writes it.", table, cause);
  };
  if (writer_version_ > kListsWriterFeatures)
    refuse(fmt::format("it needs Delta writer version {}, and lakedex has {}", writer_version_, kListsWriterFeatures));
  for (const std::string& feature : listed_) {
    if (FindFeature(feature) == nullptr)
      refuse(fmt::format("it uses the Delta writer feature '{}', which lakedex lacks", feature));
  }
  if (!TextOption(properties_, "delta.universalFormat.enabledFormats").value_or("").empty())
    refuse("delta.universalFormat.enabledFormats keeps a copy in another format, which would go stale");
  if (is_ours() && properties_.at(kOursProperty) != "1") refuse("a later release of lakedex created it");
}

bool Features::IsOn(std::string_view property, bool by_default) const {
  return BoolOption(properties_, property).value_or(by_default);
}

bool Features::is_mapped() const {
  return Has("columnMapping") && Lower(TextOption(properties_, "delta.columnMapping.mode").value_or("none")) != "none";
}

Json Features::ProtocolWith(const std::string& feature) const {
  std::set<std::string> features = listed_;
  features.insert(feature);
  return ProtocolOf(features);
}

Json Features::ProtocolToSet(const Options& properties) const {
  constexpr std::array kOnlyAtCreation = {"delta.columnMapping.", "delta.enableRowTracking",
                                          "delta.enableInCommitTimestamps", "delta.constraints."};
  std::set<std::string> features = listed_;
  for (const auto& entry : properties) {
    CheckProperty(properties, entry.first);
    if (std::ranges::any_of(kOnlyAtCreation, [&](const char* start) { return entry.first.starts_with(start); }))
      Fail(ErrorKind::kUnsupported, "lakedex sets {} only when it creates a table. Change it with Spark.", entry.first);
  }
  features.merge(FeaturesTurnedOn(properties));
  return features == listed_ ? Json() : ProtocolOf(features);
}

Json ProtocolFor(const Options& properties) {
  std::set<std::string> features = {"appendOnly", "invariants"};
  for (const auto& [name, value] : properties) {
    if (name.starts_with("delta.")) CheckProperty(properties, name);
    if (name.starts_with(property::kConstraintPrefix)) features.insert("checkConstraints");
  }
  features.merge(FeaturesTurnedOn(properties));
  if (features.contains("rowTracking")) features.insert("domainMetadata");
  return ProtocolOf(features);
}

std::optional<int64_t> DurationOf(const Options& properties, std::string_view name) {
  static const std::map<std::string, double, std::less<>> kUnitMillis = {
      {"week", 604'800'000}, {"day", 86'400'000}, {"hour", 3'600'000},  {"minute", 60'000},
      {"second", 1000},      {"millisecond", 1},  {"microsecond", 1e-3}};
  constexpr double kMaxMillis = 1e15;
  const std::optional<std::string> given = TextOption(properties, name);
  if (!given) return std::nullopt;
  const std::string text = Lower(*given);
  std::vector<std::string_view> words = Split(text, ' ');
  std::erase_if(words, [](std::string_view word) { return word.empty() || word == "interval"; });
  double millis = words.empty() || words.size() % 2 != 0 ? -1 : 0;
  for (size_t i = 0; millis >= 0 && i < words.size(); i += 2) {
    const auto unit =
        kUnitMillis.find(words[i + 1].substr(0, words[i + 1].size() - (words[i + 1].ends_with('s') ? 1 : 0)));
    const double count = ParseDouble(words[i]).value_or(-1);
    millis = unit == kUnitMillis.end() || !(count >= 0) ? -1 : millis + count * unit->second;
  }
  if (millis < 0) Reject("{} must be a time such as 'interval 7 days', not '{}'", name, *given);
  return static_cast<int64_t>(std::min(millis, kMaxMillis));
}

std::vector<std::string> ClusteringColumnsOf(const TableVersion& table) {
  const std::map<std::string, Json> domains =
      Features(table).Has("clustering") ? table.Domains() : std::map<std::string, Json>();
  const auto domain = domains.find("delta.clustering");
  if (domain == domains.end()) return {};
  const Json configuration = TryParseJson(domain->second.value("configuration", ""));
  std::vector<std::string> columns;
  for (const Json& path : Member(configuration, "clusteringColumns"))
    columns.push_back(path.is_array() ? Join(path.get<std::vector<std::string>>(), ".") : path.get<std::string>());
  return columns;
}

}  // namespace lakedex::delta
