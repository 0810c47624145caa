#include "catalog/tables.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/iceberg_entries.h"
#include "catalog/settings.h"
#include "format/hadoop/serde.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/hudi/hudi_source.h"
#include "table/read_options.h"
#include "write/core/option_review.h"

namespace lakedex::catalog {
namespace {

std::string Property(const Options& properties, std::string_view name) {
  return TextOption(properties, name).value_or("");
}

/// Statistics and times change with no change to the files, and must not make an index stale.
bool AffectsFiles(std::string_view property) {
  const auto starts_it = [&](std::string_view start) { return property.starts_with(start); };
  return std::ranges::any_of(
             std::array{"serialization.", "skip.", "hbase.", "zookeeper.", "orc.", "parquet.", "timestamp."},
             starts_it) ||
         property.ends_with(".delim") || property.ends_with("Char");
}

hive::Description Describe(Catalog& catalog, const TableInfo& table) {
  if (Lower(Property(table.properties, "transactional")) == "true")
    Fail(ErrorKind::kUnsupported, "{} is a transactional table of Hive's. Copy it into another.",
         table.name.ToString());
  for (const char* name : {"parquet.column.index.access", "orc.force.positional.evolution"}) {
    if (Lower(Property(table.properties, name) + Property(table.storage.serde_properties, name)).starts_with("true"))
      Fail(ErrorKind::kUnsupported,
           "{} has {} set, and lakedex finds columns by their names. Copy it into another table.",
           table.name.ToString(), name);
  }
  const bool is_unregistered = table.properties.contains(kProviderProperty) &&
                               Property(table.properties, "spark.sql.partitionProvider") != "catalog";
  hive::Description description = {
      .files = {FilesOf(table, table.storage)},
      .partition_names = NamesOf(table.partition_columns),
      .partition_types = TypesOf(table.partition_columns),
      .finds_folders = catalog.finds_partitions() || is_unregistered || table.partition_columns.empty()};
  if (table.partition_columns.empty()) return description;
  for (PartitionInfo& partition : catalog.Partitions(table.name)) {
    const hive::Files files = FilesOf(table, partition.storage);
    const size_t kind = std::ranges::find(description.files, files) - description.files.begin();
    if (kind == description.files.size()) description.files.push_back(files);
    description.folders.push_back({partition.storage.location, std::move(partition.values), kind});
  }
  return description;
}

}  // namespace

std::string SourceOf(const TableInfo& table) {
  if (table.type.ends_with("VIEW"))
    Fail(ErrorKind::kUnsupported, "{} is a view, and lakedex runs none. Query its tables.", table.name.ToString());
  if (std::string type = Lower(Property(table.properties, "table_type")); type == "iceberg" || type == "delta")
    return type;
  if (table.storage.input_format.starts_with("org.apache.hudi.")) return "hudi";
  std::string provider = Lower(Property(table.properties, kProviderProperty));
  if (provider.empty() || provider == hive::kFormat) return hive::kFormat;
  if ((provider == "parquet" || provider == "orc") && table.properties.contains("spark.sql.create.version")) {
    // Spark goes by the entry's columns and partitions, as Hive does.
    if (Lower(table.storage.input_format).find(provider) != std::string::npos) return hive::kFormat;
    Fail(ErrorKind::kUnsupported,
         "Spark has registered {} in a form that Hive cannot read, and nor can lakedex. Open its folder.",
         table.name.ToString());
  }
  if (std::set<std::string>{"hudi", "delta", "iceberg", "parquet", "orc"}.contains(provider)) return provider;
  Fail(ErrorKind::kUnsupported, "{} is USING {}, and lakedex knows hudi, delta, iceberg, parquet and orc",
       table.name.ToString(), provider);
}

hive::Files FilesOf(const TableInfo& table, const StorageInfo& storage) {
  const std::string handler = Property(table.properties, kStorageHandlerProperty);
  const auto& format = hadoop::StorageFormat::Find(handler.empty() ? storage.input_format : handler);
  format.CheckSerDe(storage.serde);
  hive::Files files = {std::string(format.name), storage.serde_properties};
  for (const auto& [name, value] : table.properties) {
    if (AffectsFiles(name)) files.properties[name] = value;
  }
  files.properties[hadoop::property::kSerDe] = storage.serde;
  // Columns go by position, and a partition keeps the types that it was written with.
  std::vector<std::string> types = TypesOf(table.storage.columns);
  for (size_t i = 0; i < std::min(types.size(), storage.columns.size()); ++i) types[i] = storage.columns[i].type;
  if (storage.serde == hadoop::kCsvSerDe) types.assign(types.size(), "string");
  hadoop::SetColumns(files.properties, NamesOf(table.storage.columns), types);
  return files;
}

Options OptionsOf(const TableInfo& table, Options options) {
  for (const auto& [name, value] : table.properties) {
    if (MayBeSecret(name)) continue;
    if (name.starts_with("lakedex.") || (name.starts_with("hoodie.") && name != kReadOptimizedProperty))
      options.emplace(name, value);
  }
  // The table itself may record no key, and then its entry may give one as that of a Hudi table does.
  for (const auto& [name, value] : SourceOf(table) == "hudi" ? Options() : table.properties) {
    if (Lower(name) == "primarykey") options.emplace(option::kKey, value);
    if (Lower(name) == "precombinefield") options.emplace(option::kPrecombine, value);
  }
  if (Property(table.storage.serde_properties, kReadOptimizedProperty) == "true")
    options[hudi::kQueryType] = "read_optimized";
  return options;
}

IndexedTable FindTable(Catalog& catalog, const TableInfo& table, const Options& options) {
  const std::string source = SourceOf(table);
  Options all = OptionsOf(table, options);
  // Other engines store properties of their own with the table.
  std::erase_if(all,
                [&](const auto& option) { return !options.contains(option.first) && !IsKnownOption(option.first); });
  // Spark keeps the true place in a property, and Iceberg the version in force.
  std::string location = Property(table.properties, kMetadataLocationProperty);
  if (location.empty() || source != "iceberg") location = Property(table.storage.serde_properties, "path");
  all.merge(Options(table.access));
  if (IsIcebergEntry(catalog, table)) {
    all = OptionsToReach(catalog.uri(), table.name.ToString(), table, all);
    location = all.at(iceberg::kCatalogFolderOption);
  }
  if (source == hive::kFormat) Describe(catalog, table).AddTo(all);
  location =
      OpenStorage(location.empty() || source == hive::kFormat ? table.storage.location : WithoutFileScheme(location),
                  all)
          ->Locate("");
  const std::string format = FormatOf(location, all, source);
  CheckTableOptions(all, format);
  return {.location = location, .format = format, .options = all, .resources = {std::make_shared<Limits>(all)}};
}

std::optional<IndexedTable> FindByName(const std::string& name, const Options& options) {
  if (!options.contains(iceberg::kCatalogUriOption) || options.contains(iceberg::kCatalogFolderOption))
    return std::nullopt;
  const Options own = UnderOwnNames(options);
  const std::shared_ptr<Catalog> catalog = OpenCatalog(options.at(iceberg::kCatalogUriOption), own);
  return FindTable(*catalog, catalog->GetTable(TableName::Parse(Lower(name), kDefaultDatabase)), own);
}

std::vector<PartitionInfo> AllPartitions(Catalog& catalog, const TableInfo& table, const Options& options) {
  std::vector<PartitionInfo> partitions = catalog.Partitions(table.name);
  if (!catalog.finds_partitions()) return partitions;
  std::set<hive::PartitionValues> added;
  for (const PartitionInfo& partition : partitions) added.insert(partition.values);
  std::ranges::copy_if(PartitionsOnStorage(table, options), std::back_inserter(partitions),
                       [&](const PartitionInfo& partition) { return !added.contains(partition.values); });
  return partitions;
}

std::vector<PartitionInfo> PartitionsOnStorage(const TableInfo& table, const Options& options) {
  std::vector<PartitionInfo> partitions;
  if (table.partition_columns.empty()) return partitions;
  const std::shared_ptr<Storage> root = OpenStorage(table.storage.location, options);
  for (auto& [folder, values] : hive::FindPartitionFolders(*root, NamesOf(table.partition_columns)))
    partitions.emplace_back(PartitionInfo{std::move(values), table.storage}).storage.location = root->Locate(folder);
  return partitions;
}

void RegisterPartitions(Catalog& catalog, const TableInfo& table, std::vector<PartitionInfo> partitions,
                        bool drops_others) {
  if (catalog.finds_partitions() || table.partition_columns.empty()) return;
  std::map<hive::PartitionValues, std::string> wanted;
  for (const PartitionInfo& partition : partitions) wanted.emplace(partition.values, partition.storage.location);
  for (const PartitionInfo& known : catalog.Partitions(table.name)) {
    const auto found = wanted.find(known.values);
    if (drops_others && (found == wanted.end() || found->second != known.storage.location)) {
      catalog.DropPartition(table.name, known.values);
    } else if (found != wanted.end()) {
      wanted.erase(found);
    }
  }
  std::erase_if(partitions, [&](const PartitionInfo& partition) { return wanted.erase(partition.values) == 0; });
  catalog.AddPartitions(table.name, partitions);
}

}  // namespace lakedex::catalog
