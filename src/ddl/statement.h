#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "ddl/parser.h"
#include "index/state/indexed_table.h"
#include "lakedex/connection.h"

/// A statement is a function that parses the rest of it, and only then acts.
namespace lakedex::ddl {

struct Session {
  std::shared_ptr<catalog::Catalog> catalog;
  Options options;   ///< For every table.
  Options settings;  ///< Hive's and HBase's.
  std::string database = catalog::kDefaultDatabase;
};

struct Statement {
  catalog::Catalog& catalog() const { return *session.catalog; }
  /// Parses a table's name, and finds it.
  catalog::TableInfo TakeTable();
  /// The table is not yet Opened().
  IndexedTable Find(const catalog::TableInfo& table) const;

  /// A result of text columns.
  void Give(const std::vector<std::string>& names, const std::vector<std::vector<std::string>>& rows);

  Session& session;
  const Resources& resources;
  Parser in;
  const QueryEngine& engine;
  const ChangeOptions& changes;
  bool explains = false;
  SqlResult result;
};

/// Runs each statement in turn.
void RunScript(Session& session, const Resources& resources, std::string_view script, const QueryEngine& engine,
               const ChangeOptions& changes, const std::function<void(const SqlResult&)>& on_result);

// session_statements.cc
void Use(Statement& statement);
void Set(Statement& statement);
void AddPlugin(Statement& statement);
void CreateDatabase(Statement& statement);
void DropDatabase(Statement& statement);

// create_table.cc
void CreateTable(Statement& statement, bool is_external);

// table_statements.cc
void DropTable(Statement& statement);
void AlterTable(Statement& statement);
void RepairTable(Statement& statement);
void LoadData(Statement& statement);

// alter_columns.cc
/// The rest of an ALTER TABLE. False, having taken nothing, if that is not about columns.
bool AlterColumns(Statement& statement, const catalog::TableInfo& info);

// show_statements.cc
void ShowDatabases(Statement& statement);
void ShowTables(Statement& statement);
void ShowPartitions(Statement& statement);
void ShowProperties(Statement& statement);
void Describe(Statement& statement);

// create_index.cc and index_statements.cc
void CreateIndex(Statement& statement);
void AlterIndex(Statement& statement);
void DropIndex(Statement& statement);
void ShowIndexes(Statement& statement, bool is_formatted);
void DescribeIndex(Statement& statement);

// queries.cc, insert.cc and changes.cc
void Select(Statement& statement);
void Insert(Statement& statement, bool overwrites);
void Update(Statement& statement);
void Delete(Statement& statement);
void Merge(Statement& statement);

/// An UPDATE of a table that has no name, whose rows a scan finds. `values` has SQL by column.
Commit UpdateMatches(const IndexedTable& table, const std::map<std::string, std::string>& values,
                     const std::optional<Where>& where, const QueryEngine& engine, bool dry_run);

}  // namespace lakedex::ddl
