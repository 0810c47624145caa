#include "table/hudi/metadata/index_definitions.h"

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

constexpr const char* kPathProperty = "hoodie.table.index.defs.path";
constexpr const char* kDefinitions = "indexDefinitions";

std::string DefinitionsPath(const TableConfig& config) {
  std::string path = config.Get(kPathProperty);
  if (!path.starts_with(".hoodie/") || path.find("..") != std::string::npos) return ".hoodie/.index_defs/index.json";
  return path;
}

Json ReadDefinitions(const Storage& table, const TableConfig& config) {
  const std::string path = DefinitionsPath(config);
  const std::string text = table.Exists(path) ? table.Read(path) : "";
  return text.empty() ? Json() : Reading(table.Locate(path), [&] { return ParseJson(text); });
}

IndexKind KindOf(const IndexDefinition& index, const std::string& type) {
  if (index.name == kColumnStatsPartition) return IndexKind::kColumnStats;
  if (index.name == "partition_stats") return IndexKind::kPartitionStats;
  if (index.name == "bloom_filters") return IndexKind::kBloomFilters;
  if (index.columns.size() != 1) return IndexKind::kUnknown;
  if (index.name.starts_with("secondary_index_")) return IndexKind::kSecondary;
  if (!index.name.starts_with("expr_index_")) return IndexKind::kUnknown;
  return type == kColumnStatsPartition ? IndexKind::kExpressionStats
         : type == "bloom_filters"     ? IndexKind::kExpressionFilters
                                       : IndexKind::kUnknown;
}

}  // namespace

std::set<std::string> MetadataPartitions(const Snapshot& table) {
  const std::vector<std::string> listed = SplitList(table.config().Get(property::kMetadataPartitions));
  std::set<std::string> partitions(listed.begin(), listed.end());
  if (!partitions.contains(kFilesPartition) || !table.storage().Exists(JoinPath(kMetadataFolder, kMetaFolder)))
    partitions.clear();
  return partitions;
}

std::string RecordIndexName(const Snapshot& table) {
  if (!MetadataPartitions(table).contains(kRecordIndexPartition)) return "";
  const Json definitions = ReadDefinitions(table.storage(), table.config());
  const Json& options = Member(Member(Member(definitions, kDefinitions), kRecordIndexPartition), "indexOptions");
  return TextMember(options, "isPartitioned") == "true" ? kPartitionedRecordIndex : kGlobalRecordIndex;
}

std::vector<IndexDefinition> SparkIndexes(const Snapshot& table) {
  std::set<std::string> names = MetadataPartitions(table);
  for (const char* name : {kFilesPartition, kRecordIndexPartition}) names.erase(name);
  const Json definitions = names.empty() ? Json() : ReadDefinitions(table.storage(), table.config());
  std::vector<IndexDefinition> indexes;
  for (const std::string& name : names) {
    const Json& stored = Member(Member(definitions, kDefinitions), name);
    IndexDefinition& index = indexes.emplace_back(name);
    index.function = Lower(TextMember(stored, "indexFunction"));
    index.is_version_2 = stored.is_null() ? table.config().version() >= 9 : TextMember(stored, "version") == "V2";
    for (const Json& column : Member(stored, "sourceFields")) {
      if (column.is_string()) index.columns.push_back(column);
    }
    for (const auto& [option, value] : Member(stored, "indexOptions").items()) {
      if (value.is_string()) index.options[option] = value;
    }
    const bool is_newer = TextMember(stored, "version") > "V2";
    if (!is_newer) index.kind = KindOf(index, Lower(TextMember(stored, "indexType")));
  }
  return indexes;
}

void DefineRecordIndex(Storage& table, TableConfig& config, bool is_partitioned) {
  Json definitions = ReadDefinitions(table, config);
  Json& entries = definitions[kDefinitions];
  // Hudi 1.0 knows neither the partitioned form nor versions of definitions, and needs no entry for the global form.
  if (!is_partitioned && config.version() < 9 && !entries.contains(kRecordIndexPartition)) return;
  entries[kRecordIndexPartition] = {{"indexName", kRecordIndexPartition},
                                    {"indexType", kRecordIndexPartition},
                                    {"indexFunction", ""},
                                    {"sourceFields", Json::array()},
                                    {"indexOptions", {{"isPartitioned", is_partitioned ? "true" : "false"}}},
                                    {"version", "V1"}};
  config.Set(kPathProperty, DefinitionsPath(config));
  table.Put(DefinitionsPath(config), definitions.dump(2));
}

}  // namespace lakedex::hudi
