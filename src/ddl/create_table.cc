#include <arrow/table.h>

#include <algorithm>
#include <nlohmann/json.hpp>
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
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/iceberg/metadata/version_hint.h"
#include "table/iceberg/write/iceberg_table.h"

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

/// Those of the format, which the table itself is to hold and not its entry.
Options TakeOwnProperties(NewTable& table) {
  Options own;
  Options others;
  for (const auto& entry : table.info.properties) {
    const bool is_own = table.provider == iceberg::kFormat ? iceberg::IsProperty(entry.first)
                                                           : entry.first.starts_with(table.provider + ".");
    (is_own ? own : others).insert(entry);
  }
  table.info.properties = others;
  return own;
}

/// By Spark's properties. It gives the table rows, if only for their columns.
WriteOptions OptionsToStart(const Statement& statement, NewTable& table) {
  catalog::TableInfo& info = table.info;
  std::vector<std::string> partition_by = catalog::NamesOf(info.partition_columns);
  std::erase_if(info.partition_columns,
                [](const Column& column) { return column.type.empty() && column.name.ends_with(')'); });
  if (!table.rows) {
    std::vector<Column> columns = info.storage.columns;
    SeparatePartitionColumns(info);
    // An Iceberg table keeps its columns in the order given.
    if (table.provider != iceberg::kFormat) columns = info.storage.columns;
    for (const Column& column : info.partition_columns) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
      std::ranges::replace_if(
          partition_by, [&](const std::string& name) { return Lower(name) == Lower(column.name); }, column.name);
    }
    table.rows = Unwrap(arrow::Table::MakeEmpty(SparkSchema(columns)));
  }
  const auto property = [&](std::string_view name) {
    const auto found = std::ranges::find(info.properties, name, [](const auto& entry) { return Lower(entry.first); });
    return found == info.properties.end() ? "" : found->second;
  };
  WriteOptions options = {.key = SplitList(property("primarykey")),
                          .precombine = SplitList(property("precombinefield") + "," + property("orderingfields")),
                          .partition_by = partition_by,
                          .table_type = property("type"),
                          .options = catalog::OptionsOf(info, statement.session.options)};
  options.format = table.provider;
  if (table.provider == hudi::kFormat) {
    options.options.emplace(hudi::property::kName, info.name.table);
    if (!options.partition_by.empty()) options.options.emplace(hudi::property::kHiveStyle, "true");
  } else {
    if (options.key.empty()) options.operation = "insert";
    options.options.merge(TakeOwnProperties(table));
  }
  return options;
}

void StartTable(Statement& statement, NewTable& table) {
  const catalog::TableInfo& info = table.info;
  const WriteOptions options = OptionsToStart(statement, table);
  const IndexedTable target = catalog::TableToWrite(info.storage.location, options, statement.resources);
  statement.result.warnings = catalog::WriteAndSync(target, options, [&](WritableTable& opened) {
                                return WriteRows(opened, table.rows);
                              }).warnings;
}

/// The catalog makes the table, and a second commit adds any rows.
void StartIcebergEntry(Statement& statement, NewTable& table) {
  catalog::Catalog& catalog = statement.catalog();
  catalog::TableInfo& info = table.info;
  const WriteOptions options = OptionsToStart(statement, table);
  const bool is_placed = table.storage.location || !catalog.places_iceberg_tables();
  const std::shared_ptr<Storage> folder =
      OpenStorage(is_placed ? table.storage.Location(statement, info.name) : "/", options.options);
  if (const std::string format = is_placed ? TableFormatAt(folder->Locate(""), options.options) : "";
      !format.empty() && format != iceberg::kFormat)
    Reject("{} holds a table already. Give another LOCATION or, to register it, no columns.", folder->Locate(""));
  Json metadata = iceberg::DefineTable(folder, iceberg::ParseOptions(options, statement.resources), {table.rows});
  is_placed ? void(metadata["location"] = WithFileScheme(folder->Locate(""))) : void(metadata.erase("location"));
  metadata["properties"].update(Json(info.properties));
  for (Json& field : metadata["schemas"][0]["fields"]) {
    for (const auto* group : {&info.storage.columns, &info.partition_columns}) {
      const auto column = std::ranges::find(*group, field.at("name").get<std::string>(), &Column::name);
      if (column != group->end() && !column->comment.empty()) field["doc"] = column->comment;
    }
  }
  catalog.CreateIcebergTable(info.name, metadata);
  if (table.rows->num_rows() == 0) return;
  const catalog::TableInfo created = catalog.GetTable(info.name);
  try {
    const IndexedTable target = statement.Find(created);
    catalog::WriteAndSync(target, {.operation = options.operation, .options = target.options},
                          [&](WritableTable& opened) { return WriteRows(opened, table.rows); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommitUnknown) catalog.DropTable(created);
    throw;
  }
}

void CreateSourceTable(Statement& statement, NewTable& table) {
  catalog::TableInfo& info = table.info;
  if (table.storage.describes_files()) Reject("a table USING {} takes no ROW FORMAT or STORED clause", table.provider);
  info.properties.merge(table.storage.properties.value_or(Options()));
  if (auto path = info.properties.extract("path"); path && !table.storage.location)
    table.storage.location = path.mapped();
  if (table.provider == iceberg::kFormat && !statement.catalog().uri().empty()) {
    info.properties.erase("EXTERNAL");
    if (table.storage.location && iceberg::IsMetadataFile(*table.storage.location)) {
      const std::string file = table.storage.Location(statement, info.name);
      statement.catalog().RegisterIcebergTable(
          info.name, iceberg::StoredMetadata::Read(WithFileScheme(file), statement.session.options));
      return iceberg::MarkRegistered(file, statement.session.options);
    }
    const bool may_be_new =
        !table.storage.location ||
        !iceberg::HasMetadata(*OpenStorage(table.storage.Location(statement, info.name), statement.session.options));
    if (may_be_new && (table.rows || !info.storage.columns.empty())) return StartIcebergEntry(statement, table);
    if (statement.catalog().places_iceberg_tables())
      Reject(
          "to register an Iceberg table, give its current metadata file as the LOCATION. To create one, give columns.");
  }
  if (table.storage.location) info.type = catalog::kExternalTable;
  info.storage.location = table.storage.Location(statement, info.name);
  info.properties[catalog::kProviderProperty] = table.provider;
  const std::shared_ptr<Storage> folder = OpenStorage(info.storage.location, statement.session.options);
  const bool is_hudi = catalog::SourceOf(info) == "hudi";
  const bool is_new = is_hudi ? !hudi::TableConfig::Load(*folder)
                              : (table.provider == "delta" || table.provider == iceberg::kFormat) &&
                                    TableFormatAt(folder->Locate(""), folder->options()).empty();
  if (is_new && (table.rows || !info.storage.columns.empty())) {
    StartTable(statement, table);
  } else if (table.rows) {
    Reject("AS makes a new Hudi, Delta, Iceberg or Hive table. Leave it out, and INSERT if the table is one of those.");
  } else if (const Options own = is_hudi ? Options() : TakeOwnProperties(table); !own.empty()) {
    Reject("{} is a table already, with properties of its own. Leave {} out, and set it by ALTER TABLE.",
           info.storage.location, own.begin()->first);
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
  const catalog::TableInfo given = info;
  info.storage = {ColumnsOf(schema->fields()), info.storage.location, std::string(format.input_class),
                  std::string(format.output_class), std::string(format.serdes[0])};
  info.partition_columns.clear();
  catalog::KeepComments(given, info);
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
