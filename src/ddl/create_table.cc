#include <arrow/table.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "catalog/hive_insert.h"
#include "catalog/hudi_sync.h"
#include "catalog/spark_schema.h"
#include "catalog/tables.h"
#include "ddl/queries.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "hbase/mapped_table.h"
#include "query/plan.h"
#include "storage/open/open.h"

namespace lakedex::ddl {
namespace {

using catalog::Column;

struct NewTable {
  catalog::TableInfo info;
  std::string provider;
  StorageClauses storage;
  TablePtr rows;  ///< Of AS SELECT.
};

/// As in Spark, a timestamp is an instant.
SchemaPtr SparkSchema(std::span<const Column> columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    const bool is_instant = column.type == "timestamp";
    fields.push_back(arrow::field(column.name, is_instant ? arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")
                                                          : hadoop::HiveType::Parse(column.type).arrow));
  }
  return arrow::schema(std::move(fields));
}

/// PARTITIONED BY may name columns of the list instead of adding some.
void SeparatePartitionColumns(catalog::TableInfo& table) {
  std::vector<Column>& columns = table.storage.columns;
  for (Column& partition : table.partition_columns) {
    if (!partition.type.empty()) continue;
    const auto named =
        std::ranges::find(columns, Lower(partition.name), [](const Column& each) { return Lower(each.name); });
    if (named == columns.end()) Reject("PARTITIONED BY names '{}', which has no type and is no column", partition.name);
    partition = *named;
    columns.erase(named);
  }
  std::set<std::string> seen;
  for (const auto* group : {&columns, &table.partition_columns}) {
    for (const Column& column : *group) {
      if (!seen.insert(Lower(column.name)).second) Reject("the table has two columns named '{}'", column.name);
    }
  }
  for (const Column& column : table.partition_columns) {
    if (!hadoop::HiveType::Parse(column.type).children.empty()) Reject("cannot partition by {}", column.type);
  }
}

void CreateHiveTable(Statement& statement, NewTable& table) {
  catalog::TableInfo& info = table.info;
  if (table.rows) info.storage.columns = ColumnsOf(table.rows->schema()->fields());
  const std::vector<Column> as_selected = info.storage.columns;
  SeparatePartitionColumns(info);
  if (info.storage.columns.empty())
    Reject("a Hive table needs columns. List them, or say USING hudi, delta or iceberg.");
  std::vector<int> order;
  for (auto* group : {&info.storage.columns, &info.partition_columns}) {
    for (Column& column : *group) {
      order.push_back(static_cast<int>(std::ranges::find(as_selected, column) - as_selected.begin()));
      if (table.rows && order.back() == std::ssize(as_selected)) Reject("with AS, PARTITIONED BY takes names alone");
      column = {Lower(column.name),
                table.storage.row_format == hadoop::kCsvSerDe && group == &info.storage.columns ? "string"
                                                                                                : Lower(column.type),
                column.comment};
    }
  }
  table.storage.Apply(statement, info);
  if (const hive::Files files = catalog::FilesOf(info, info.storage); files.format == "hbase") {
    hbase::MappedTable mapped(files.properties);
    info.type == catalog::kExternalTable ? mapped.client().Connect() : mapped.Create();
  }
  statement.catalog().CreateTable(info);
  if (!table.rows) return;
  try {
    catalog::InsertRows({statement.catalog(), info, statement.session.options},
                        *Unwrap(table.rows->SelectColumns(order)), std::nullopt);
  } catch (...) {
    info.type = catalog::kExternalTable;  // Files that were there before stay.
    statement.catalog().DropTable(info);
    throw;
  }
}

/// By Spark's properties.
void StartTable(Statement& statement, NewTable& table) {
  catalog::TableInfo& info = table.info;
  if (!table.rows) {
    SeparatePartitionColumns(info);
    std::vector<Column> columns = info.storage.columns;
    std::ranges::copy(info.partition_columns, std::back_inserter(columns));
    table.rows = Unwrap(arrow::Table::MakeEmpty(SparkSchema(columns)));
  }
  const auto property = [&](std::string_view name) {
    const auto found = std::ranges::find(info.properties, name, [](const auto& entry) { return Lower(entry.first); });
    return found == info.properties.end() ? "" : found->second;
  };
  WriteOptions options = {.key = SplitList(property("primarykey")),
                          .precombine = SplitList(property("precombinefield") + "," + property("orderingfields")),
                          .partition_by = catalog::NamesOf(info.partition_columns),
                          .table_type = property("type"),
                          .options = catalog::OptionsOf(info, statement.session.options)};
  options.format = table.provider;
  if (table.provider == hudi::kFormat) {
    options.options.emplace(hudi::property::kName, info.name.table);
    if (!options.partition_by.empty()) options.options.emplace(hudi::property::kHiveStyle, "true");
  } else {
    if (options.key.empty()) options.operation = "insert";
    for (const auto& [name, value] : info.properties) {
      if (name.starts_with(table.provider + ".")) options.options[name] = value;
    }
  }
  const IndexedTable target = catalog::TableToWrite(info.storage.location, options, statement.resources);
  statement.result.warnings = catalog::WriteAndSync(target, options, [&](WritableTable& opened) {
                                return WriteRows(opened, table.rows);
                              }).warnings;
}

void CreateSourceTable(Statement& statement, NewTable& table) {
  catalog::TableInfo& info = table.info;
  if (table.storage.describes_files()) Reject("a table USING {} takes no ROW FORMAT or STORED clause", table.provider);
  info.properties.merge(table.storage.properties.value_or(Options()));
  if (auto path = info.properties.extract("path"); path && !table.storage.location)
    table.storage.location = path.mapped();
  if (table.storage.location) info.type = catalog::kExternalTable;
  info.storage.location = table.storage.Location(statement, info.name);
  info.properties[catalog::kProviderProperty] = table.provider;
  const std::shared_ptr<Storage> folder = OpenStorage(info.storage.location, statement.session.options);
  const bool is_hudi = catalog::SourceOf(info) == "hudi";
  const bool is_new = is_hudi
                          ? !hudi::TableConfig::Load(*folder)
                          : table.provider == "delta" && TableFormatAt(folder->Locate(""), folder->options()).empty();
  if (is_new && (table.rows || !info.storage.columns.empty())) {
    StartTable(statement, table);
  } else if (table.rows) {
    Reject("AS makes a new Hudi, Delta or Hive table. Leave it out, and INSERT if the table is one of those.");
  }
  const SchemaPtr schema = VisibleSchema(*statement.Find(info).Opened().snapshot);
  for (const auto* group : {&info.storage.columns, &info.partition_columns}) {
    for (const Column& column : *group) {
      const auto is_named = [&](const FieldPtr& field) { return Lower(field->name()) == Lower(column.name); };
      if (std::ranges::none_of(schema->fields(), is_named))
        Reject("{} has no column '{}'. Leave the columns out: the table knows them.", info.storage.location,
               column.name);
    }
  }
  if (is_hudi)
    return catalog::RegisterHudiTable(statement.catalog(), *hudi::Snapshot::Open(folder), info,
                                      statement.session.options);

  const hadoop::StorageFormat& format = hadoop::StorageFormat::Find(table.provider == "orc" ? "orc" : "parquet");
  info.storage = {ColumnsOf(schema->fields()), info.storage.location, std::string(format.input_class),
                  std::string(format.output_class), std::string(format.serdes[0])};
  info.partition_columns.clear();
  if (info.type == catalog::kExternalTable) info.properties["EXTERNAL"] = "TRUE";
  catalog::SetSparkSchema(*schema, {}, info.properties);
  statement.catalog().CreateTable(info);
}

}  // namespace

void CreateTable(Statement& statement, bool is_external) {
  Parser& in = statement.in;
  const bool may_exist = in.Accept("IF NOT EXISTS");
  NewTable table = {
      {in.TableName(statement.session.database), is_external ? catalog::kExternalTable : catalog::kManagedTable}};
  catalog::TableInfo& info = table.info;
  if (in.Peek().Is("(")) info.storage.columns = TakeColumns(in);
  if (in.Accept("USING")) table.provider = Lower(in.Name("hudi, delta or iceberg"));
  while (true) {
    if (!info.properties.contains("comment") && in.Accept("COMMENT")) {
      info.properties["comment"] = in.Text("a comment");
    } else if (info.partition_columns.empty() && in.Accept("PARTITIONED BY")) {
      info.partition_columns = TakeColumns(in, /*types_optional=*/true);
    } else if (!table.provider.empty() && in.Accept("OPTIONS")) {
      info.properties.merge(in.Properties());
    } else if (!table.storage.Accept(in)) {
      break;
    }
  }
  const TokenSpan query = info.storage.columns.empty() && in.Accept("AS") ? in.Until("a query", {}) : TokenSpan();
  in.ExpectEnd();

  catalog::CheckName("table", info.name.table);
  statement.catalog().CheckDatabase(info.name.database);
  if (statement.catalog().FindTable(info.name)) {
    if (may_exist) return;
    Reject("the table {} exists already", info.name.ToString());
  }
  if (!query.empty()) table.rows = QueryText(statement).Add(query).Run();
  if (is_external) info.properties["EXTERNAL"] = "TRUE";
  table.provider.empty() || table.provider == hive::kFormat ? CreateHiveTable(statement, table)
                                                            : CreateSourceTable(statement, table);
}

}  // namespace lakedex::ddl
