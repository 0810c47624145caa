// What a catalog keeps in a table's properties, for want of a better place.

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/time_text.h"
#include "catalog/catalog.h"
#include "catalog/iceberg_entries.h"
#include "storage/open/open.h"

namespace lakedex::catalog {
namespace {

constexpr std::string_view kIndexProperty = "lakedex_index.";
/// Only Hive 2 has a type for such tables.
constexpr const char* kIndexTableProperty = "lakedex_index_table";

std::string PropertyOf(const IndexRecord& index) { return std::string(kIndexProperty) + index.name; }

std::string ToJson(const IndexRecord& index) {
  return nlohmann::json{{"format_version", 1},
                        {"handler", index.handler},
                        {"columns", NamesOf(index.columns)},
                        {"partition_by", index.partition_by},
                        {"table", index.table},
                        {"is_deferred", index.is_deferred},
                        {"properties", index.properties}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

IndexRecord FromJson(const std::string& name, const std::string& text) {
  const nlohmann::json json = ParseJson(text);
  if (json.at("format_version") != 1) Fail(ErrorKind::kUnsupported, "a newer lakedex recorded the index '{}'", name);
  IndexRecord index = {.name = name,
                       .handler = json.at("handler"),
                       .table = json.value("table", ""),
                       .is_deferred = json.value("is_deferred", false)};
  json.at("partition_by").get_to(index.partition_by);
  json.at("properties").get_to(index.properties);
  for (const std::string column : json.at("columns")) index.columns.push_back({column});
  return index;
}

}  // namespace

void Catalog::ChangeProperties(const TableInfo& table, const Options& set, const std::vector<std::string>& removed) {
  if (!IsIcebergEntry(*this, table)) {
    TableInfo entry = GetTable(table.name);
    for (const std::string& name : removed) entry.properties.erase(name);
    for (const auto& [name, value] : set) entry.properties[name] = value;
    return AlterTable(entry);
  }
  // Writing such an entry back as it was read could undo a commit.
  Options reaching = options();
  reaching.merge(Options(table.access));
  const std::shared_ptr<iceberg::MetadataStore> store = IcebergStore(table.name, reaching);
  Json updates = Json::array();
  if (!set.empty()) updates.push_back({{"action", "set-properties"}, {"updates", set}});
  if (!removed.empty()) updates.push_back({{"action", "remove-properties"}, {"removals", removed}});
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (updates.empty() ||
        store->Commit({*store->Load(), reaching}, updates, *MillisOf(std::chrono::system_clock::now())))
      return;
  }
  Fail(ErrorKind::kConflict, "other writers keep changing {}. Try again later.", table.name.ToString());
}

std::vector<IndexRecord> Catalog::Indexes(const TableName& table) {
  std::vector<IndexRecord> indexes;
  for (const auto& [name, text] : GetTable(table).properties) {
    if (name.starts_with(kIndexProperty)) indexes.push_back(FromJson(name.substr(kIndexProperty.size()), text));
  }
  return indexes;
}

void Catalog::AddIndex(const TableName& table, const IndexRecord& index, const std::optional<TableInfo>& index_table) {
  if (index_table) CreateTable(*index_table);
  Catalog::AlterIndex(table, index);
}

void Catalog::AlterIndex(const TableName& table, const IndexRecord& index) {
  ChangeProperties(GetTable(table), {{PropertyOf(index), ToJson(index)}}, {});
}

void Catalog::DropIndex(const TableName& table, const IndexRecord& index) {
  if (const auto index_table = index.table.empty() ? std::nullopt : FindTable({table.database, index.table})) {
    DropTable(*index_table);
    if (index_table->type == kIndexTable) OpenStorage(index_table->storage.location, options())->DeleteTree("");
  }
  ChangeProperties(GetTable(table), {}, {PropertyOf(index)});
}

TableInfo Catalog::ToStored(TableInfo table) {
  if (table.type != kIndexTable) return table;
  table.type = kExternalTable;
  table.properties.insert({{"EXTERNAL", "TRUE"}, {kIndexTableProperty, "1"}});
  return table;
}

TableInfo Catalog::FromStored(TableInfo table) {
  if (table.properties.contains(kIndexTableProperty)) table.type = kIndexTable;
  return table;
}

bool EraseStatistics(Options& properties) {
  return std::erase_if(properties, [](const auto& entry) {
           const std::string& name = entry.first;
           return name == "COLUMN_STATS_ACCURATE" || name == "numRows" || name == "rawDataSize" ||
                  name.starts_with("spark.sql.statistics.");
         }) > 0;
}

}  // namespace lakedex::catalog
