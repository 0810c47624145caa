#include <algorithm>

#include "catalog/hive_insert.h"
#include "catalog/hudi_sync.h"
#include "catalog/iceberg_entries.h"
#include "catalog/tables.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::ddl {
namespace {

using catalog::PartitionInfo;
using catalog::TableInfo;

void CheckIsPlainHiveTable(const TableInfo& table) {
  CheckIsNoIndexTable(table);
  if (catalog::SourceOf(table) != hive::kFormat || table.properties.contains(catalog::kStorageHandlerProperty))
    Reject("{} keeps track of its own files and partitions. Use INSERT or DELETE.", table.name.ToString());
}

void AddPartitions(Statement& statement, const TableInfo& table) {
  Parser& in = statement.in;
  const bool may_exist = in.Accept("IF NOT EXISTS");
  std::vector<PartitionInfo> partitions;
  do {
    if (!in.Peek().Is("PARTITION")) in.Expect("PARTITION");
    PartitionInfo& partition =
        partitions.emplace_back(PartitionInfo{AllValues(TakePartition(in), table.partition_columns), table.storage});
    const std::string path = in.Accept("LOCATION")
                                 ? WithoutFileScheme(in.Text("a path"))
                                 : hive::PartitionFolder(catalog::NamesOf(table.partition_columns), partition.values);
    const std::string location = path.starts_with('/') || IsUri(path) ? path : JoinPath(table.storage.location, path);
    partition.storage.location = OpenStorage(location, statement.session.options)->Locate("");
  } while (!in.AcceptEnd());
  CheckIsPlainHiveTable(table);
  std::vector<PartitionInfo> known = statement.catalog().Partitions(table.name);
  const size_t known_count = known.size();
  for (const PartitionInfo& partition : partitions) {
    const bool exists = std::ranges::count(known, partition.values, &PartitionInfo::values) > 0;
    if (exists && !may_exist) Reject("the partition at {} exists already", partition.storage.location);
    if (!exists) known.push_back(partition);
  }
  statement.catalog().AddPartitions(table.name, std::span(known).subspan(known_count));
}

void DropPartitions(Statement& statement, const TableInfo& table) {
  Parser& in = statement.in;
  const bool may_lack = in.Accept("IF EXISTS");
  if (!in.Peek().Is("PARTITION")) in.Expect("PARTITION");
  const PartitionClause clause = TakePartition(in);
  CheckIsPlainHiveTable(table);
  const std::map<std::string, std::string> wanted = GivenValues(clause, table.partition_columns);
  if (wanted.size() < clause.size()) Reject("PARTITION must give a value for each column that it names");
  in.Accept("PURGE");
  in.ExpectEnd();
  std::vector<PartitionInfo> partitions = catalog::AllPartitions(statement.catalog(), table, statement.session.options);
  for (size_t i = 0; i < table.partition_columns.size(); ++i) {
    if (const auto value = wanted.find(table.partition_columns[i].name); value != wanted.end())
      std::erase_if(partitions,
                    [&](const PartitionInfo& partition) { return partition.values.at(i) != value->second; });
  }
  if (partitions.empty() && !may_lack) Fail(ErrorKind::kNotFound, "{} has no such partition", table.name.ToString());
  const bool is_managed = table.type == catalog::kManagedTable;
  const auto is_own = [&](const PartitionInfo& partition) {
    return partition.storage.location.starts_with(table.storage.location + "/");
  };
  if (!is_managed && statement.catalog().finds_partitions() && std::ranges::any_of(partitions, is_own))
    Reject("a warehouse finds the partitions of an external table by their folders. Move the folder away instead.");
  for (const PartitionInfo& partition : partitions) {
    statement.catalog().DropPartition(table.name, partition.values);
    if (is_managed && is_own(partition))
      OpenStorage(partition.storage.location, statement.session.options)->DeleteTree("");
  }
}

}  // namespace

void DropTable(Statement& statement) {
  Parser& in = statement.in;
  const bool may_lack = in.Accept("IF EXISTS");
  const catalog::TableName name = in.TableName(statement.session.database);
  in.Accept("PURGE");  // There is no trash to pass by.
  in.ExpectEnd();
  if (may_lack && !statement.catalog().FindTable(name)) return;
  const TableInfo table = statement.catalog().GetTable(name);
  if (table.type == catalog::kIndexTable) Reject("{} is an index table. Use DROP INDEX.", name.ToString());
  RemoveTable(statement, table);
}

void AlterTable(Statement& statement) {
  Parser& in = statement.in;
  TableInfo table = statement.TakeTable();
  if (AlterColumns(statement, table)) return;
  if (in.Accept("ADD")) return AddPartitions(statement, table);
  if (in.Accept("DROP")) return DropPartitions(statement, table);
  in.Expect("SET TBLPROPERTIES");
  const Options properties = in.Properties();
  in.ExpectEnd();
  CheckIsNoIndexTable(table);
  if (properties.contains("EXTERNAL")) Reject("a table stays external or managed. Drop it, and create it again.");
  Options for_entry = properties;
  // The commit that stores an Iceberg table's properties tells its catalog of them.
  const bool is_in_catalog = catalog::IsIcebergEntry(statement.catalog(), table);
  if (const std::string source = catalog::SourceOf(table); source == "delta" || source == "iceberg") {
    const IndexedTable found = statement.Find(table);
    const LimitScope scope(found.resources.limits);
    for_entry = FindWritableSource(source, found.location)
                    ->OpenServices(OpenStorage(found.location, found.options), found.options, found.resources)
                    ->SetProperties(properties);
  }
  if (!is_in_catalog && !for_entry.empty()) statement.catalog().ChangeProperties(table, for_entry, {});
}

void RepairTable(Statement& statement) {
  const TableInfo table = statement.TakeTable();
  statement.in.ExpectEnd();
  const Options& options = statement.session.options;
  if (catalog::SourceOf(table) == "hudi") {
    const auto snapshot = hudi::Snapshot::Open(OpenStorage(table.storage.location, options));
    return catalog::RegisterHudiTable(statement.catalog(), *snapshot, table, options);
  }
  catalog::RegisterPartitions(statement.catalog(), table, catalog::PartitionsOnStorage(table, options),
                              /*drops_others=*/false);
}

void LoadData(Statement& statement) {
  Parser& in = statement.in;
  const bool is_local = in.Accept("LOCAL");
  in.Expect("INPATH");
  const std::string path = in.Text("a path");
  const bool overwrites = in.Accept("OVERWRITE");
  in.Expect("INTO TABLE");
  const TableInfo table = statement.TakeTable();
  const PartitionClause partition = TakePartition(in);
  in.ExpectEnd();
  CheckIsPlainHiveTable(table);
  catalog::LoadFiles({statement.catalog(), table, statement.session.options, overwrites}, WithoutFileScheme(path),
                     AllValues(partition, table.partition_columns), /*moves=*/!is_local);
}

}  // namespace lakedex::ddl
