#include "ddl/statement.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "catalog/tables.h"

namespace lakedex::ddl {
namespace {

struct Form {
  std::string_view words;
  void (*run)(Statement&);
  bool can_explain = false;
};

constexpr std::array kForms = {
    Form{"ADD PLUGIN", AddPlugin},
    Form{"ALTER INDEX", AlterIndex, true},
    Form{"ALTER TABLE", AlterTable},
    Form{"CREATE DATABASE", CreateDatabase},
    Form{"CREATE EXTERNAL TABLE", [](Statement& statement) { CreateTable(statement, /*is_external=*/true); }},
    Form{"CREATE INDEX", CreateIndex, true},
    Form{"CREATE SCHEMA", CreateDatabase},
    Form{"CREATE TABLE", [](Statement& statement) { CreateTable(statement, /*is_external=*/false); }},
    Form{"DELETE FROM", Delete, true},
    Form{"DESC", Describe},
    Form{"DESCRIBE", Describe},
    Form{"DROP DATABASE", DropDatabase},
    Form{"DROP INDEX", DropIndex},
    Form{"DROP SCHEMA", DropDatabase},
    Form{"DROP TABLE", DropTable},
    Form{"INSERT INTO", [](Statement& statement) { Insert(statement, /*overwrites=*/false); }, true},
    Form{"INSERT OVERWRITE", [](Statement& statement) { Insert(statement, /*overwrites=*/true); }, true},
    Form{"LOAD DATA", LoadData},
    Form{"MERGE INTO", Merge, true},
    Form{"MSCK REPAIR TABLE", RepairTable},
    Form{"SET", Set},
    Form{"SHOW DATABASES", ShowDatabases},
    Form{"SHOW FORMATTED", [](Statement& statement) { ShowIndexes(statement, /*is_formatted=*/true); }},
    Form{"SHOW PARTITIONS", ShowPartitions},
    Form{"SHOW SCHEMAS", ShowDatabases},
    Form{"SHOW TABLES", ShowTables},
    Form{"SHOW TBLPROPERTIES", ShowProperties},
    Form{"SHOW", [](Statement& statement) { ShowIndexes(statement, /*is_formatted=*/false); }},
    Form{"UPDATE", Update, true},
    Form{"USE", Use},
};

void Run(Statement& statement) {
  Parser& in = statement.in;
  statement.explains = in.Accept("EXPLAIN");
  if (statement.explains && (in.Peek().Is("ANALYZE") || in.Peek().Is("EXTENDED")))
    in.Name("");  // It always runs a query.
  const auto starts_query = [&](const char* word) { return in.Peek().Is(word); };
  if (std::ranges::any_of(std::array{"SELECT", "WITH", "FROM", "VALUES", "SUMMARIZE", "("}, starts_query))
    return Select(statement);
  in.Accept("SELECT");  // It is not next, but a syntax error should offer it.
  for (const Form& form : kForms) {
    if ((!form.can_explain && statement.explains) || !in.Accept(form.words)) continue;
    const auto starts_it = [&](const char* word) { return form.words.starts_with(word); };
    if (statement.changes.dry_run &&
        std::ranges::none_of(std::array{"DELETE", "MERGE", "UPDATE", "DESC", "SET", "SHOW", "USE"}, starts_it))
      Reject("a dry run is for UPDATE, DELETE and MERGE, and cannot run {}", form.words);
    return form.run(statement);
  }
  in.Fail();
}

}  // namespace

catalog::TableInfo Statement::TakeTable() { return catalog().GetTable(in.TableName(session.database)); }

IndexedTable Statement::Find(const catalog::TableInfo& table) const {
  IndexedTable found = catalog::FindTable(catalog(), table, session.options);
  found.resources = {found.resources.limits, resources.workers, resources.now};
  return found;
}

void Statement::Give(const std::vector<std::string>& names, const std::vector<std::vector<std::string>>& rows) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (size_t i = 0; i < names.size(); ++i) {
    std::vector<std::string_view> values;
    for (const std::vector<std::string>& row : rows) values.emplace_back(row[i]);
    fields.push_back(arrow::field(names[i], arrow::utf8()));
    columns.push_back(StringColumn(values));
  }
  result.rows = arrow::Table::Make(arrow::schema(std::move(fields)), std::move(columns));
}

void RunScript(Session& session, const Resources& resources, std::string_view script, const QueryEngine& engine,
               const ChangeOptions& changes, const std::function<void(const SqlResult&)>& on_result) {
  int parameters = 0;
  for (size_t offset = 0; offset < script.size();) {
    std::vector<Token> tokens = TokenizeStatement(script, offset);
    offset = tokens.back().end;
    if (tokens.size() == 1) continue;
    // A query that we make may have a part of the statement twice, or in another order.
    for (Token& token : tokens) {
      if (token.Is("?")) token.text = fmt::format("${}", ++parameters);
    }
    Statement statement = {session, resources, Parser(script, std::move(tokens)), engine, changes};
    Run(statement);
    on_result(statement.result);
  }
}

}  // namespace lakedex::ddl
