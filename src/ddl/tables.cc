#include "ddl/tables.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/option_values.h"
#include "catalog/hudi_sync.h"
#include "catalog/iceberg_entries.h"
#include "catalog/spark_schema.h"
#include "catalog/tables.h"
#include "ddl/indexes.h"
#include "expr/condition.h"
#include "hbase/mapped_table.h"
#include "index/coverage.h"
#include "query/plan.h"
#include "storage/open/open.h"
#include "table/hudi/hudi_source.h"

namespace lakedex::ddl {
namespace {

/// Those that have one value in each file.
std::vector<std::string> PartitionNames(const IndexedTable& table) {
  if (table.format == "hudi") {
    const auto config = hudi::TableConfig::Load(*OpenStorage(table.location, table.options));
    const bool is_plain = config && (config->key_generator() == "SIMPLE" || config->key_generator() == "COMPLEX");
    return is_plain ? config->partition_fields() : std::vector<std::string>();
  }
  const IndexedTable version = table.Opened();
  const std::vector<SplitPtr> splits = AllFileSplits(version);
  std::vector<std::string> names;
  for (int i = 0; i < version.snapshot->schema()->num_fields(); ++i) {
    if (std::ranges::any_of(splits, [&](const SplitPtr& split) { return split->PartitionValue(i) != nullptr; }))
      names.push_back(version.snapshot->schema()->field(i)->name());
  }
  return names;
}

}  // namespace

std::vector<catalog::Column> ColumnsOf(const arrow::FieldVector& fields) {
  std::vector<catalog::Column> columns;
  for (const FieldPtr& field : fields) columns.push_back({field->name(), hadoop::HiveTypeName(*field->type())});
  return columns;
}

TableColumns::TableColumns(const Statement& statement, const catalog::TableInfo& info) : table(statement.Find(info)) {
  if (table.format == hive::kFormat) {
    all = info.storage.columns;
    partition = info.partition_columns;
    all.insert(all.end(), partition.begin(), partition.end());
    return;
  }
  const SchemaPtr schema = VisibleSchema(*table.Opened().snapshot);
  all = ColumnsOf(schema->fields());
  for (const std::string& name : PartitionNames(table)) {
    if (const int column = schema->GetFieldIndex(name); column >= 0) partition.push_back(all[column]);
  }
}

const catalog::Column& TableColumns::Find(const std::string& name) const {
  arrow::FieldVector fields;
  for (const catalog::Column& column : all) fields.push_back(arrow::field(column.name, arrow::null()));
  return all[expr::FindColumn(arrow::Schema(fields), {&name, 1}).path[0]];
}

void RemoveTable(const Statement& statement, const catalog::TableInfo& table) {
  for (const catalog::IndexRecord& index : statement.catalog().Indexes(table.name))
    RemoveIndex(statement, table, index);
  if (table.type == catalog::kManagedTable && table.properties.contains(catalog::kStorageHandlerProperty))
    hbase::MappedTable(catalog::FilesOf(table, table.storage).properties).Drop();
  statement.catalog().DropTable(table);
}

void CheckIsNoIndexTable(const catalog::TableInfo& table) {
  if (table.type == catalog::kIndexTable)
    Reject("{} is an index table. Rebuild its index instead.", table.name.ToString());
}

void CheckIsWritable(const catalog::TableInfo& info, const IndexedTable& table) {
  if (!std::dynamic_pointer_cast<const WritableSource>(FindSource(table.format))) {
    Fail(ErrorKind::kUnsupported,
         "{} is a {} table. lakedex changes rows in Hudi, Delta and Iceberg tables, and adds them to Hive ones.",
         info.name.ToString(), table.format);
  }
  if (TextOption(table.options, hudi::kQueryType).value_or("snapshot") != "snapshot" ||
      table.options.contains(hudi::kAsOf))
    Reject("{} does not show the newest rows. Change them through a name that does.", info.name.ToString());
}

void RegisterColumns(Statement& statement, catalog::TableInfo info) {
  const IndexedTable table = statement.Find(info);
  if (table.format == hudi::kFormat) {
    return catalog::RegisterHudiTable(
        statement.catalog(), *hudi::Snapshot::Open(OpenStorage(table.location, table.options)), info, table.options);
  }
  // A commit keeps the first kind of entry true. Spark's entry for a Delta table leaves the columns to the table.
  if (catalog::IsIcebergEntry(statement.catalog(), info) || info.properties.contains("spark.sql.create.version"))
    return;
  const SchemaPtr schema = VisibleSchema(*table.Opened().snapshot);
  const catalog::TableInfo old = info;
  info.storage.columns = ColumnsOf(schema->fields());
  catalog::KeepComments(old, info);
  catalog::SetSparkSchema(*schema, {}, info.properties);
  statement.catalog().AlterTable(info);
}

void WriteToTable(Statement& statement, const catalog::TableInfo& info, const std::string& operation,
                  const RowsForTable& rows, Options more) {
  const IndexedTable table = statement.Find(info);
  const LimitScope scope(table.resources.limits);
  const bool dry_run = statement.changes.dry_run;
  more.merge(Options(statement.changes.options));
  more.merge(Options(table.options));
  Commit commit = catalog::WriteAndSync(
      table, {.operation = operation, .options = more},
      [&](WritableTable& opened) { return WriteLocked(opened, rows, dry_run); }, dry_run);
  try {
    if (commit.instant && table.format == hudi::kFormat && !statement.catalog().finds_partitions())
      RegisterColumns(statement, info);
  } catch (const Error& error) {
    commit.warnings.push_back(fmt::format("the write is committed, but not synced: {}", error.what()));
  }
  GiveCounts(statement, commit);
}

void GiveCounts(Statement& statement, const Commit& commit) {
  const std::vector<std::pair<const char*, int64_t>> counts = {{"inserted", commit.inserted},
                                                               {"updated", commit.updated},
                                                               {"deleted", commit.deleted},
                                                               {"stale", commit.stale},
                                                               {"unchecked", commit.unchecked}};
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (const auto& [name, count] : counts) {
    fields.push_back(arrow::field(name, arrow::int64()));
    columns.push_back(NumberColumn({count}));
  }
  statement.result = {
      .rows = arrow::Table::Make(arrow::schema(fields), columns), .is_summary = true, .warnings = commit.warnings};
}

}  // namespace lakedex::ddl
