#include "catalog/hudi_sync.h"

#include <arrow/type.h>
#include <arrow/util/uri.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "catalog/spark_schema.h"
#include "catalog/tables.h"
#include "format/hadoop/serde.h"
#include "index/freshness.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "storage/s3/settings.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/layout/properties.h"

namespace lakedex::catalog {
namespace {

constexpr const char* kBaseInput = "org.apache.hudi.hadoop.HoodieParquetInputFormat";
constexpr const char* kRealtimeInput = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat";

std::string NameOfOption(std::string_view name) { return fmt::format("hoodie.datasource.hive_sync.{}", name); }

std::string SyncText(const Options& options, std::string_view name, const std::string& otherwise = "") {
  const std::string text = TextOption(options, NameOfOption(name)).value_or("");
  return text.empty() ? otherwise : text;
}

bool SyncFlag(const Options& options, std::string_view name, bool otherwise) {
  return BoolOption(options, NameOfOption(name)).value_or(otherwise);
}

void AddProperties(const std::string& lines, Options& properties) {
  for (const auto& [name, value] : hudi::ParseProperties(lines)) properties[name] = value;
}

std::vector<std::string> PartitionFields(const hudi::Snapshot& table, const Options& options) {
  return SplitList(SyncText(options, "partition_fields", Join(table.config().partition_fields(), ",")));
}

/// A folder has a level for each field; or for one field, a date as "2026/01/02".
hive::PartitionValues ValuesOfFolder(const hudi::TableConfig& config, std::string_view folder, size_t fields) {
  hive::PartitionValues values;
  for (std::string_view level : Split(folder, '/')) {
    if (config.IsOn(hudi::property::kHiveStyle)) level.remove_prefix(level.find('=') + 1);
    values.push_back(config.IsOn(hudi::property::kUrlEncode) ? arrow::util::UriUnescape(level) : std::string(level));
  }
  if (fields == 1) return {Join(values, "-")};
  if (values.size() == fields) return values;
  Reject("the folder '{}' does not have a level for each of {} partition fields. Set {}.", folder, fields,
         NameOfOption("partition_fields"));
}

void SetColumns(const hudi::Snapshot& table, const Options& options, TableInfo& entry) {
  if (!table.schema()) Reject("{} has no columns yet. Write to it first.", table.location());
  const SchemaPtr schema =
      SyncFlag(options, "omit_metadata_fields", false) ? table.schema() : hudi::WithMetaColumns(*table.schema());
  const std::vector<std::string> partition_by = PartitionFields(table, options);
  const bool has_timestamps = SyncFlag(options, "support_timestamp", false);
  const auto to_column = [&](const arrow::Field& field) {
    const bool is_number = field.type()->id() == arrow::Type::TIMESTAMP && !has_timestamps;
    return Column{Lower(field.name()), is_number ? "bigint" : Lower(hadoop::HiveTypeName(*field.type()))};
  };
  entry.storage.columns.clear();
  entry.partition_columns.clear();
  for (const FieldPtr& field : schema->fields()) {
    if (std::ranges::count(partition_by, field->name()) == 0) entry.storage.columns.push_back(to_column(*field));
  }
  for (const std::string& name : partition_by) {
    const FieldPtr field = schema->GetFieldByName(name);
    entry.partition_columns.push_back(field ? to_column(*field) : Column{Lower(name), "string"});
  }
  if (!SyncFlag(options, "sync_as_datasource", true)) return;
  entry.properties[kProviderProperty] = "hudi";
  SetSparkSchema(*schema, partition_by, entry.properties);
}

void SyncPartitions(Catalog& catalog, const hudi::Snapshot& table, const TableInfo& entry) {
  if (catalog.finds_partitions() || entry.partition_columns.empty()) return;
  std::vector<PartitionInfo> partitions;
  for (const std::string& folder : table.Partitions()) {
    if (table.Slices(folder).empty()) continue;
    partitions.push_back({ValuesOfFolder(table.config(), folder, entry.partition_columns.size()), entry.storage});
    partitions.back().storage.location = table.storage().Locate(folder);
  }
  RegisterPartitions(catalog, entry, std::move(partitions), /*drops_others=*/true);
}

/// A job on Glue or EMR names no metastore, since its cluster has Glue for one.
std::pair<std::string, Options> CatalogToSync(Options options) {
  const std::string uris = SyncText(options, "metastore.uris");
  const bool names_glue =
      TextOption(options, "hoodie.meta.sync.client.tool.class").value_or("").find("Glue") != std::string::npos ||
      Lower(SyncText(options, "mode")) == "glue";
  for (const auto& [theirs, ours] :
       {std::pair("hoodie.aws.glue.endpoint", "glue.endpoint"), std::pair("hoodie.aws.glue.region", "glue.region"),
        std::pair("hoodie.datasource.meta.sync.glue.catalogId", "glue.id"),
        std::pair("hoodie.aws.access.key", "glue.access-key-id"),
        std::pair("hoodie.aws.secret.key", "glue.secret-access-key"),
        std::pair("hoodie.aws.session.token", "glue.session-token")}) {
    if (const auto value = TextOption(options, theirs))
      options.emplace(std::string(kCatalogOptionPrefix) + ours, *value);
  }
  if (uris.starts_with("glue://") || (uris.starts_with("thrift://") && !names_glue)) return {uris, options};
  const bool knows_region = options.contains("lakedex.catalog.glue.region") || s3::NamesRegion(options);
  if (names_glue || (uris.empty() && knows_region)) return {"glue://", options};
  Reject("lakedex syncs through the metastore itself, in any mode. Set {} to thrift://host:port, or to glue://REGION.",
         NameOfOption("metastore.uris"));
}

}  // namespace

void RegisterHudiTable(Catalog& catalog, const hudi::Snapshot& table, const TableInfo& wanted, const Options& options) {
  const std::optional<TableInfo> old = catalog.FindTable(wanted.name);
  if (old && (SourceOf(*old) != "hudi" || old->storage.location != table.location())) {
    Reject("{} names the table at {} already. Drop it, or give another name.", wanted.name.ToString(),
           old->storage.location);
  }
  TableInfo entry = old.value_or(wanted);
  for (const auto& [name, value] : wanted.properties) entry.properties[name] = value;
  for (const auto& [name, value] : wanted.storage.serde_properties) entry.storage.serde_properties[name] = value;
  if (entry.type == kExternalTable) entry.properties["EXTERNAL"] = "TRUE";
  SetColumns(table, options, entry);
  KeepComments(old.value_or(wanted), entry);

  StorageInfo& storage = entry.storage;
  const bool is_read_optimized =
      storage.serde_properties.emplace(kReadOptimizedProperty, "false").first->second == "true";
  const hadoop::StorageFormat& parquet = hadoop::StorageFormat::Find("parquet");
  storage.location = table.location();
  storage.serde_properties["path"] = WithFileScheme(storage.location);
  storage.input_format = table.config().is_merge_on_read() && !is_read_optimized ? kRealtimeInput : kBaseInput;
  storage.output_format = parquet.output_class;
  storage.serde = parquet.serdes[0];
  if (!old) catalog.CreateTable(entry);
  if (old && NamesOf(old->partition_columns) != NamesOf(entry.partition_columns))
    Reject("{} is registered with other partition columns. Drop it, and sync again.", entry.name.ToString());
  SyncPartitions(catalog, table, entry);

  // Last, since Hudi's own sync goes on from here.
  for (const hudi::Instant& commit : table.timeline().commits()) {
    entry.properties["last_commit_time_sync"] = commit.time;
    entry.properties["last_commit_completion_time_sync"] = commit.completed_at;
  }
  catalog.AlterTable(entry);
}

std::vector<std::string> SyncHudiTable(Catalog& catalog, const hudi::Snapshot& table, const Options& options) {
  const std::string own_database = table.config().Get(hudi::property::kDatabase);
  const std::string database =
      Lower(SyncText(options, "database", own_database.empty() ? kDefaultDatabase : own_database));
  const std::string name = Lower(SyncText(options, "table", table.config().Get(hudi::property::kName)));
  CheckName("database", database);
  CheckName("table", name);
  if (std::ranges::count(catalog.Databases(), database) == 0 && SyncFlag(options, "auto_create_database", true))
    catalog.CreateDatabase(database);
  catalog.CheckDatabase(database);

  const std::string strategy = Upper(SyncText(options, "table.strategy", "ALL"));
  if (strategy != "ALL" && strategy != "RO" && strategy != "RT")
    Reject("{} is ALL, RO or RT, not '{}'", NameOfOption("table.strategy"), strategy);
  std::map<std::string, bool> is_read_optimized = {{name, table.config().is_merge_on_read() && strategy == "RO"}};
  if (table.config().is_merge_on_read() && strategy == "ALL") {
    is_read_optimized[SyncFlag(options, "skip_ro_suffix", false) ? name : name + "_ro"] = true;
    is_read_optimized[name + "_rt"] = false;
  }
  std::vector<std::string> names;
  for (const auto& [entry_name, skips_logs] : is_read_optimized) {
    TableInfo entry = {{database, entry_name},
                       SyncFlag(options, "create_managed_table", false) ? kManagedTable : kExternalTable};
    AddProperties(SyncText(options, "table_properties"), entry.properties);
    AddProperties(SyncText(options, "serde_properties"), entry.storage.serde_properties);
    entry.storage.serde_properties[kReadOptimizedProperty] = skips_logs ? "true" : "false";
    names.push_back(entry.name.ToString());
    RegisterHudiTable(catalog, table, entry, options);
  }
  return names;
}

IndexedTable TableToWrite(const std::string& location, const WriteOptions& given, const Resources& resources) {
  const Options& options = given.options;
  const std::shared_ptr<Storage> folder = OpenStorage(location, options);
  CheckWritable(*folder);
  const std::string format = TableFormatAt(folder->Locate(""), options);
  const std::string asked = Lower(Trim(given.format));
  if (!format.empty() && !asked.empty() && asked != format)
    Reject("{} is a {} table, and this write asks for {}. Leave the format out, or use a new folder.",
           folder->Locate(""), format, asked);
  return {.location = folder->Locate(""),
          .format = !format.empty() ? format
                    : asked.empty() ? hudi::kFormat
                                    : asked,
          .options = options,
          .resources = resources};
}

Commit WriteAndSync(const IndexedTable& table, const WriteOptions& given,
                    const std::function<Commit(WritableTable&)>& change, bool dry_run) {
  const Options& options = given.options;
  const std::shared_ptr<Storage> folder = OpenStorage(table.location, options);
  const auto write = [&] {
    std::vector<std::string> names;
    std::optional<BackgroundTask> listing;
    {
      const OverlapScope overlap(folder->is_remote());  // The listing then adds no round trip.
      listing.emplace([&] { names = indexes::ListNames(table); });
    }
    Commit commit =
        change(*FindWritableSource(table.format, table.location)->OpenToWrite(folder, given, table.resources));
    listing->Wait();
    if (commit.files_written > 0 && BoolOption(options, option::kServices).value_or(true))
      std::ranges::move(indexes::KeepFresh(table, names), std::back_inserter(commit.warnings));
    return commit;
  };
  if (table.format != hudi::kFormat || dry_run) return write();
  if (!SyncFlag(options, "enable", false) && !BoolOption(options, "hoodie.datasource.meta.sync.enable").value_or(false))
    return write();
  const auto [catalog, settings] = CatalogToSync(options);
  Commit commit = write();
  try {
    SyncHudiTable(*OpenCatalog(catalog, settings), *hudi::Snapshot::Open(folder), options);
  } catch (...) {
    commit.warnings.push_back(fmt::format("the write is committed, but not synced; the next one tries again: {}",
                                          CurrentError(ErrorKind::kIo).what()));
  }
  return commit;
}

}  // namespace lakedex::catalog
