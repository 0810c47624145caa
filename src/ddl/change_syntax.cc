#include "ddl/change_syntax.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ddl/tables.h"
#include "query/plan.h"

namespace lakedex::ddl {
namespace {

void SetValue(Parser& in, Action& action, const std::string& column, std::initializer_list<std::string_view> stops) {
  if (!action.values.emplace(column, in.Until("a value", stops)).second) Reject("'{}' is given twice", column);
}

void TakeAssignments(Parser& in, const Target& target, Action& action) {
  do {
    std::string name = in.Name("a column name");
    if (Lower(name) == Lower(target.alias) && in.Accept(".")) name = in.Name("a column name");
    in.Expect("=");
    SetValue(in, action, target.Find(name), {",", "WHERE", "WHEN"});
  } while (in.Accept(","));
}

void TakeInsertion(Parser& in, const Target& target, Action& action) {
  const std::vector<std::string> names = in.Peek().Is("(") ? in.Names("a column name") : target.schema->field_names();
  in.Expect("VALUES (");
  for (const std::string& name : names) {
    SetValue(in, action, target.Find(name), {",", ")"});
    in.Expect(&name == &names.back() ? ")" : ",");
  }
}

Action TakeClause(Parser& in, const Target& target) {
  Action action;
  if (!in.Accept("MATCHED")) {
    in.Expect("NOT MATCHED");
    action.rows =
        !in.Accept("BY TARGET") && in.Accept("BY SOURCE") ? Action::Rows::kOnlyInTarget : Action::Rows::kOnlyInSource;
  }
  if (in.Accept("AND")) action.condition = in.Until("a condition", {"THEN"});
  in.Expect("THEN");
  const bool inserts = action.rows == Action::Rows::kOnlyInSource;
  action.deletes = !inserts && in.Accept("DELETE");
  if (action.deletes) return action;
  in.Expect(inserts ? "INSERT" : "UPDATE SET");
  action.takes_all = action.rows != Action::Rows::kOnlyInTarget && in.Accept("*");
  if (!action.takes_all) (inserts ? TakeInsertion : TakeAssignments)(in, target, action);
  return action;
}

ChangeStatement WithWhere(Parser& in, Action action) {
  if (in.Accept("WHERE")) action.condition = in.Until("a condition", {});
  in.ExpectEnd();
  return {.actions = {std::move(action)}};
}

}  // namespace

Target::Target(Statement& statement)
    : info(statement.TakeTable()), table(statement.Find(info)), alias(info.name.table) {
  Parser& in = statement.in;
  const auto is_next = [&](const char* word) { return in.Peek().Is(word); };
  if (in.Accept("AS") || (in.Peek().is_name() && std::ranges::none_of(std::array{"SET", "WHERE", "USING"}, is_next)))
    alias = in.Name("an alias");
  CheckIsWritable(info, table);
  schema = VisibleSchema(*table.Opened().snapshot);
}

Target::Target(const IndexedTable& unnamed)
    : table(unnamed), alias("_row"), schema(VisibleSchema(*unnamed.Opened().snapshot)) {}

ChangeStatement TakeUpdate(Parser& in, const Target& target) {
  Action action;
  in.Expect("SET");
  TakeAssignments(in, target, action);
  return WithWhere(in, std::move(action));
}

ChangeStatement TakeDelete(Parser& in) { return WithWhere(in, {.deletes = true}); }

ChangeStatement TakeMerge(Parser& in, const Target& target, const std::string& database) {
  ChangeStatement merge;
  in.Expect("USING");
  const size_t start = in.position();
  if (in.Accept("(")) {
    in.Until("a query", {")"});
    in.Expect(")");
  } else {
    merge.source_alias = in.TableName(database).table;
  }
  if (in.Accept("AS") || merge.source_alias.empty() || !in.Peek().Is("ON")) {
    if (in.Peek().Is("ON")) in.RejectAt(in.Peek(), "expected an alias for the query");
    merge.source_alias = in.Name("an alias");
    if (in.Peek().Is("(")) in.Names("a column name");
  }
  merge.source = in.Since(start);
  in.Expect("ON");
  merge.on = in.Until("a condition", {"WHEN"});
  do {
    in.Expect("WHEN");
    merge.actions.push_back(TakeClause(in, target));
  } while (!in.AcceptEnd());
  return merge;
}

std::vector<std::pair<std::string, std::string>> EqualColumns(const ChangeStatement& merge, const Target& target) {
  const auto loosens = [](const Token& token) {
    return token.Is("OR") || token.Is("BETWEEN") || token.Is("(") || token.Is("CASE");
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  const TokenSpan on = std::ranges::any_of(merge.on, loosens) ? TokenSpan() : merge.on;
  for (auto begin = on.begin(), end = begin; end != on.end(); begin = end + (end == on.end() ? 0 : 1)) {
    end = std::find_if(begin, on.end(), [](const Token& token) { return token.Is("AND"); });
    if (end - begin != 7 || !begin[1].Is(".") || !begin[3].Is("=") || !begin[5].Is(".")) continue;
    const bool is_target_first = Lower(begin[0].text) == Lower(target.alias);
    const auto ours = is_target_first ? begin : begin + 4;
    const auto theirs = is_target_first ? begin + 4 : begin;
    if (Lower(ours->text) == Lower(target.alias) && Lower(theirs->text) == Lower(merge.source_alias))
      pairs.emplace_back(ours[2].text, theirs[2].text);
  }
  return pairs;
}

}  // namespace lakedex::ddl
