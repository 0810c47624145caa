#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/tables.h"
#include "ddl/tables.h"
#include "index/build_plan.h"
#include "index/coverage.h"

namespace lakedex::ddl {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Hive's pattern has * for anything, and | between choices.
void GiveMatching(Statement& statement, const std::string& heading,
                  const std::function<std::vector<std::string>()>& names) {
  Parser& in = statement.in;
  const std::string pattern = in.Accept("LIKE") || !in.AcceptEnd() ? Lower(in.Text("a pattern")) : "*";
  in.ExpectEnd();
  Rows rows;
  for (const std::string& name : names()) {
    const auto matches = [&](std::string_view choice) {
      return fnmatch(std::string(choice).c_str(), name.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(Split(pattern, '|'), matches)) rows.push_back({name});
  }
  statement.Give({heading}, rows);
}

void AddDetails(const catalog::TableInfo& table, const std::string& source, Rows& rows) {
  const catalog::StorageInfo& storage = table.storage;
  rows.insert(rows.end(), {{"", "", ""},
                           {"# Detailed Table Information", "", ""},
                           {"Database:", table.name.database, ""},
                           {"Location:", storage.location, ""},
                           {"Table Type:", table.type, ""},
                           {"Source:", source, ""},
                           {"SerDe Library:", storage.serde, ""},
                           {"InputFormat:", storage.input_format, ""},
                           {"OutputFormat:", storage.output_format, ""},
                           {"Sort Columns:", Join(storage.sorted_by, ", "), ""}});
  for (const auto& [name, value] : table.properties) {
    if (!name.starts_with("spark.sql.sources.schema")) rows.push_back({"Table Parameter:", name, value});
  }
  for (const auto& [name, value] : storage.serde_properties) rows.push_back({"SerDe Parameter:", name, value});
}

}  // namespace

void ShowDatabases(Statement& statement) {
  GiveMatching(statement, "database_name", [&] { return statement.catalog().Databases(); });
}

void ShowTables(Statement& statement) {
  Parser& in = statement.in;
  const std::string database = in.Accept("IN") || in.Accept("FROM") ? in.DatabaseName() : statement.session.database;
  GiveMatching(statement, "tab_name", [&] {
    statement.catalog().CheckDatabase(database);
    return statement.catalog().Tables(database);
  });
}

void ShowPartitions(Statement& statement) {
  const catalog::TableInfo table = statement.TakeTable();
  statement.in.ExpectEnd();
  const TableColumns columns(statement, table);
  const std::vector<std::string> names = catalog::NamesOf(columns.partition);
  if (names.empty()) Reject("{} has no partition columns", table.name.ToString());
  std::vector<std::string> folders;
  if (columns.table.format == hive::kFormat) {
    for (const auto& partition : catalog::AllPartitions(statement.catalog(), table, statement.session.options))
      folders.push_back(hive::PartitionFolder(names, partition.values));
  } else {
    const IndexedTable version = columns.table.Opened();
    folders = PartitionsOf(version, names, AllSplits(*version.snapshot));
  }
  Rows rows;
  for (const std::string& folder : std::set(folders.begin(), folders.end())) rows.push_back({folder});
  statement.Give({"partition"}, rows);
}

void ShowProperties(Statement& statement) {
  Parser& in = statement.in;
  const catalog::TableInfo table = statement.TakeTable();
  const std::string wanted = in.Accept("(") ? in.Text("a property's name") : "";
  if (!wanted.empty()) in.Expect(")");
  in.ExpectEnd();
  Rows rows;
  for (const auto& [name, value] : table.properties) {
    if (wanted.empty() || name == wanted) rows.push_back({name, value});
  }
  statement.Give({"prpt_name", "prpt_value"}, rows);
}

void Describe(Statement& statement) {
  Parser& in = statement.in;
  if (in.Peek(2).Is("ON") && in.Accept("INDEX")) return DescribeIndex(statement);
  const bool has_details = in.Accept("FORMATTED") || in.Accept("EXTENDED");
  in.Accept("TABLE");
  const catalog::TableInfo table = statement.TakeTable();
  in.ExpectEnd();
  const TableColumns columns(statement, table);
  Rows rows;
  for (const auto& [name, type, comment] : columns.all) rows.push_back({name, type, comment});
  if (has_details) {
    if (!columns.partition.empty()) rows.insert(rows.end(), {{"", "", ""}, {"# Partition Information", "", ""}});
    for (const auto& [name, type, comment] : columns.partition) rows.push_back({name, type, comment});
    AddDetails(table, columns.table.format, rows);
  }
  statement.Give({"col_name", "data_type", "comment"}, rows);
}

}  // namespace lakedex::ddl
