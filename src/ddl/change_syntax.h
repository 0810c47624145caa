#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/columns.h"
#include "catalog/catalog.h"
#include "ddl/parser.h"
#include "ddl/queries.h"
#include "ddl/statement.h"
#include "ddl/tokens.h"
#include "expr/condition.h"
#include "index/state/indexed_table.h"

/// Parses UPDATE, DELETE and MERGE.
namespace lakedex::ddl {

/// The table that a statement changes.
struct Target {
  /// Parses its name and its alias.
  explicit Target(Statement& statement);
  /// A table that has no name.
  explicit Target(const IndexedTable& unnamed);

  std::string Find(const std::string& name) const { return expr::FindColumn(*schema, {&name, 1}).name; }
  std::string Stored(const std::string& column) const { return QuoteName(alias) + "." + QuoteName(column); }

  catalog::TableInfo info;
  IndexedTable table;
  std::string alias;
  SchemaPtr schema;
};

/// What becomes of the rows that one clause takes.
struct Action {
  enum class Rows : uint8_t { kMatched, kOnlyInSource, kOnlyInTarget };

  bool inserts() const { return rows == Rows::kOnlyInSource; }
  bool Sets(const std::string& column) const { return takes_all || values.contains(column); }

  Rows rows = Rows::kMatched;
  TokenSpan condition;
  bool deletes = false;
  bool takes_all = false;  ///< Of the source's columns, by name.
  std::map<std::string, TokenSpan> values;
};

/// UPDATE and DELETE have one action, and no source.
struct ChangeStatement {
  TokenSpan source;
  std::string source_alias;
  TokenSpan on;
  std::vector<Action> actions;
};

/// Each parses what follows the target, to the end.
ChangeStatement TakeUpdate(Parser& in, const Target& target);
ChangeStatement TakeDelete(Parser& in);
ChangeStatement TakeMerge(Parser& in, const Target& target, const std::string& database);

/// The pairs of a target's column and a source's that the join condition demands to be equal, as far as it is plain.
std::vector<std::pair<std::string, std::string>> EqualColumns(const ChangeStatement& merge, const Target& target);

}  // namespace lakedex::ddl
