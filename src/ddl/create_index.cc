#include <arrow/type.h>

#include <algorithm>

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/tables.h"
#include "ddl/indexes.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "format/hadoop/serde.h"
#include "index/handlers/registry.h"
#include "storage/open/open.h"

namespace lakedex::ddl {
namespace {

using catalog::Column;
using catalog::TableInfo;

struct NewIndex {
  catalog::IndexRecord record;
  catalog::TableName base;
  std::vector<std::string> columns;
  std::optional<catalog::TableName> table_name;
  std::optional<std::vector<Column>> partition_by;
  StorageClauses storage;
};

NewIndex Parse(Parser& in, const std::string& database) {
  NewIndex index = {{.name = Lower(in.Name("an index name"))}};
  catalog::IndexRecord& record = index.record;
  in.Expect("ON TABLE");
  index.base = in.TableName(database);
  index.columns = in.Names("a column name");
  in.Expect("AS");
  record.handler = HandlerOfKind(KindOfHandler(in.Text("a handler")));
  for (bool has_properties = false, has_comment = false; !in.AcceptEnd();) {
    if (!record.is_deferred && in.Accept("WITH DEFERRED REBUILD")) {
      record.is_deferred = true;
    } else if (!has_properties && in.Accept("IDXPROPERTIES")) {
      record.properties.merge(in.Properties());
      has_properties = true;
    } else if (!index.table_name && in.Accept("IN TABLE")) {
      index.table_name = in.TableName(index.base.database);
    } else if (!index.partition_by && in.Accept("PARTITIONED BY")) {
      index.partition_by = TakeColumns(in, /*types_optional=*/true);
    } else if (!has_comment && in.Accept("COMMENT")) {
      record.properties["comment"] = in.Text("a comment");
      has_comment = true;
    } else if (!index.storage.Accept(in)) {
      in.Fail();
    }
  }
  return index;
}

std::vector<Column> KeyColumns(const NewIndex& index, const TableColumns& base, bool uses_table) {
  std::vector<Column> keys;
  for (const std::string& name : index.columns) {
    const bool is_field = !uses_table && name.find('.') != std::string::npos;
    keys.push_back(is_field ? Column{name} : base.Find(name));
    if (std::ranges::count(base.partition, keys.back()) > 0)
      Reject("'{}' is a partition column, and pruning serves it already. Index another.", name);
  }
  // Hive keeps the table's order.
  if (uses_table) std::ranges::sort(keys, {}, [&](const Column& key) { return std::ranges::find(base.all, key); });
  return keys;
}

std::vector<Column> PartitionColumns(const NewIndex& index, const TableColumns& base, bool by_default) {
  if (!index.partition_by) return by_default ? base.partition : std::vector<Column>();
  const std::vector<Column>& given = *index.partition_by;
  for (size_t i = 0; i < given.size(); ++i) {
    const bool leads = i < base.partition.size() && Lower(given[i].name) == Lower(base.partition[i].name);
    if (leads && (given[i].type.empty() || given[i].type == base.partition[i].type)) continue;
    Reject("an index is partitioned by the first of its table's partition columns, which are: ({})",
           Join(catalog::NamesOf(base.partition), ", "));
  }
  return {base.partition.begin(), base.partition.begin() + std::ssize(given)};
}

/// Dropping the index deletes this folder, so it must hold nothing else.
void CheckLocation(const Statement& statement, const TableInfo& table, const IndexedTable& base) {
  const std::string& location = table.storage.location;
  if (catalog::Overlap(location, base.location))
    Reject("the index table at {} would mix with its base table. Give another LOCATION.", location);
  const std::shared_ptr<Storage> folder = OpenStorage(location, statement.session.options);
  if (const auto entry = folder->Stat(""); entry && (!entry->is_directory || !folder->ListNames("").empty()))
    Reject("{} is not empty. Give the index table a LOCATION of its own.", location);
}

TableInfo IndexTable(const Statement& statement, const NewIndex& index, const TableColumns& base,
                     const IndexTableColumns& own) {
  const catalog::TableName usual = {
      index.base.database, fmt::format("{}__{}_{}__", index.base.database, index.base.table, index.record.name)};
  TableInfo table = {index.table_name.value_or(usual), catalog::kIndexTable};
  catalog::CheckName("table", table.name.table);
  if (table.name.database != index.base.database) Reject("an index table is in the database of its base table");
  if (statement.catalog().FindTable(table.name))
    Reject("the table {} exists already. Give another IN TABLE.", table.name.ToString());
  std::vector<Column>& columns = table.storage.columns = index.record.columns;
  table.partition_columns = PartitionColumns(index, base, /*by_default=*/index.storage.format != "hbase");
  for (auto* group : {&columns, &table.partition_columns}) {
    for (Column& column : *group) column.name = Lower(column.name);
  }
  table.storage.sorted_by = catalog::NamesOf(columns);
  columns.push_back({kBucketColumn, "string"});
  for (const Column& column : ColumnsOf(own.fields())) columns.push_back(column);
  if (index.storage.row_format == hadoop::kCsvSerDe)
    Reject("OpenCSVSerde holds strings alone. Use ROW FORMAT DELIMITED.");
  index.storage.Apply(statement, table);
  if (index.storage.format == "hbase" && index.storage.location) Reject("a table in HBase has no LOCATION");
  CheckLocation(statement, table, base.table);
  return table;
}

}  // namespace

void CreateIndex(Statement& statement) {
  const bool may_exist = statement.in.Accept("IF NOT EXISTS");
  NewIndex index = Parse(statement.in, statement.session.database);
  catalog::IndexRecord& record = index.record;
  const std::shared_ptr<const IndexHandler> handler = FindIndexHandler(KindOfHandler(record.handler));
  const TableInfo info = statement.catalog().GetTable(index.base);
  if (info.type == catalog::kIndexTable ||
      (catalog::SourceOf(info) == hive::kFormat && info.properties.contains(catalog::kStorageHandlerProperty)))
    Reject("{} is an index table or in HBase, and takes no index", info.name.ToString());
  if (std::ranges::count(statement.catalog().Indexes(index.base), record.name, &catalog::IndexRecord::name) > 0) {
    if (may_exist) return;
    Reject("{} has an index '{}' already. Rebuild it, drop it, or use another name.", info.name.ToString(),
           record.name);
  }

  const TableColumns base(statement, info);
  record.columns = KeyColumns(index, base, handler->TableColumns() != nullptr);
  std::optional<TableInfo> index_table;
  if (handler->TableColumns() != nullptr) {
    index_table = IndexTable(statement, index, base, *handler->TableColumns());
    record.table = index_table->name.table;
  } else if (index.table_name || index.storage.describes_files() || index.storage.location ||
             index.storage.properties) {
    Reject(
        "a {} index keeps no index table, so it takes no IN TABLE, ROW FORMAT, STORED, LOCATION or TBLPROPERTIES. "
        "The base table's property {} says where such indexes go.",
        record.handler, kIndexLocationOption);
  } else {
    record.partition_by = catalog::NamesOf(PartitionColumns(index, base, /*by_default=*/false));
  }

  const IndexedTable table = base.table.Opened();
  if (may_exist && indexes::Find(table, record.name)) return;
  const indexes::Setup setup = SetupOf(record, index_table);
  if (statement.explains)
    return ExplainBuild(statement, table, indexes::Validate(table, DefinitionOf(record), setup), {});
  indexes::Create(table, DefinitionOf(record), {}, setup);
  try {
    statement.catalog().AddIndex(index.base, record, index_table);
  } catch (...) {
    const Uninterruptible tidying;
    indexes::Drop(table, record.name, /*purge=*/true);
    throw;
  }
  if (index_table) TidyIndexTable(statement, table, record.name, *index_table);
}

}  // namespace lakedex::ddl
