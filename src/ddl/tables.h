#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ddl/statement.h"
#include "write/batch_write.h"

/// What statements do with a table of the catalog, whatever its source.
namespace lakedex::ddl {

/// With Hive's names for their types.
std::vector<catalog::Column> ColumnsOf(const arrow::FieldVector& fields);

/// A table's columns in Hive's terms. For any source but Hive's own, the table has the last word over the catalog.
struct TableColumns {
  TableColumns(const Statement& statement, const catalog::TableInfo& info);

  /// Ignoring case. Throws, suggesting names, if there is none.
  const catalog::Column& Find(const std::string& name) const;

  IndexedTable table;
  std::vector<catalog::Column> all;
  std::vector<catalog::Column> partition;
};

/// With its indexes.
void RemoveTable(const Statement& statement, const catalog::TableInfo& table);

void CheckIsNoIndexTable(const catalog::TableInfo& table);
/// Throws, saying why, unless lakedex changes the rows of such a table, and it shows its newest ones.
void CheckIsWritable(const catalog::TableInfo& info, const IndexedTable& table);
/// Gives the entry of such a table the columns that the table has now.
void RegisterColumns(Statement& statement, catalog::TableInfo info);
/// Makes one commit of the rows, which are computed while no other lakedex writer can commit, and gives its counts.
void WriteToTable(Statement& statement, const catalog::TableInfo& info, const std::string& operation,
                  const RowsForTable& rows, Options more = {});

void GiveCounts(Statement& statement, const Commit& commit);

}  // namespace lakedex::ddl
