// UPDATE, DELETE and MERGE each become one query, whose rows are then upserted or deleted in one commit.

#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "ddl/queries.h"
#include "ddl/tables.h"
#include "expr/condition.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/table_config.h"

namespace lakedex::ddl {
namespace {

/// The Hudi table that a statement changes.
struct Target {
  explicit Target(Statement& statement)
      : info(statement.TakeTable()), table(statement.Open(info)), alias(info.name.table) {
    Parser& in = statement.in;
    const auto is_next = [&](const char* word) { return in.Peek().Is(word); };
    if (in.Accept("AS") || (in.Peek().is_name() && std::ranges::none_of(std::array{"SET", "WHERE", "USING"}, is_next)))
      alias = in.Name("an alias");
    CheckIsWritableHudi(info, table);
    schema = table.schema();
    const hudi::TableConfig config = hudi::TableConfig::Load(*OpenStorage(table.path(), table.options())).value();
    if (config.key_fields().empty()) Reject("{} has no key to change its rows by", info.name.ToString());
    for (const auto& fields : {config.key_fields(), config.partition_fields()}) {
      for (const std::string& field : fields) identifiers.insert(TopLevelName(field));
    }
    ordering = config.ordering_fields();
  }

  std::string Find(const std::string& name) const { return expr::FindColumn(*schema, {&name, 1}).name; }
  std::string Stored(const std::string& column) const { return QuoteName(alias) + "." + QuoteName(column); }
  std::string From() const {
    return fmt::format("{}.{} AS {}", QuoteName(info.name.database), QuoteName(info.name.table), QuoteName(alias));
  }

  catalog::TableInfo info;
  Table table;
  std::string alias;
  SchemaPtr schema;
  std::set<std::string> identifiers;
  std::vector<std::string> ordering;
};

/// What becomes of the rows that one clause takes.
struct Action {
  enum class Rows : uint8_t { kMatched, kOnlyInSource, kOnlyInTarget };

  Rows rows = Rows::kMatched;
  TokenSpan condition;
  bool deletes = false;
  bool takes_all = false;  ///< Of the source's columns, by name.
  std::map<std::string, TokenSpan> values;
};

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

/// The whole new row. An upsert would take a changed key for a new row, and drop a row whose ordering value fell.
void AddSelect(QueryText& query, const Target& target, const Action& action, const std::string& source,
               bool checks_ordering) {
  query.Add("SELECT ");
  for (const FieldPtr& field : target.schema->fields()) {
    const std::string& name = field->name();
    const bool inserts = action.rows == Action::Rows::kOnlyInSource;
    const auto add_value = [&] {
      query.Add("CAST(");
      if (action.values.contains(name)) {
        query.Add(action.values.at(name));
      } else {
        query.Add(action.takes_all ? QuoteName(source) + "." + QuoteName(name)
                  : inserts        ? "NULL"
                                   : target.Stored(name));
      }
      query.Add(fmt::format(" AS {})", EngineType(*field->type())));
    };
    const bool is_fixed = target.identifiers.contains(name);
    const bool is_ordered = checks_ordering && std::ranges::count(target.ordering, name) > 0;
    const bool is_checked = !inserts && (is_fixed || is_ordered) && (action.takes_all || action.values.contains(name));
    if (is_checked) {
      const std::string problem =
          is_fixed ? "cannot change '" + name + "', a key or partition column. Delete the row, and insert another."
                   : "cannot lower '" + name + "': the row with the higher precombine value stays.";
      query.Add("CASE WHEN ");
      add_value();
      query.Add(fmt::format(" {} {} THEN error({}) ELSE ", is_fixed ? "IS DISTINCT FROM" : "<", target.Stored(name),
                            QuoteText(problem)));
    }
    if (action.deletes && name == hudi::kIsDeleted) {
      query.Add("true");
    } else {
      add_value();
    }
    query.Add(fmt::format("{} AS {}, ", is_checked ? " END" : "", QuoteName(name)));
  }
  if (target.schema->GetFieldIndex(hudi::kIsDeleted) < 0)
    query.Add(fmt::format("{} AS {} ", action.deletes, hudi::kIsDeleted));
}

void AddWhere(Parser& in, QueryText& query) {
  if (in.Accept("WHERE")) query.Add(" WHERE (").Add(in.Until("a condition", {})).Add(")");
  in.ExpectEnd();
}

void Apply(Statement& statement, const Target& target, const std::string& operation,
           const std::function<QueryText()>& query) {
  if (statement.explains) return query().Explain();
  WriteToHudi(statement, target.info, operation, [&] { return query().Run(); });
}

/// The source's values for the target's columns that `on` demands to be equal to them; null if there are none.
TablePtr JoinKeys(TokenSpan on, const Target& target, const std::string& source_alias, const arrow::Table& source) {
  const auto loosens = [](const Token& token) {
    return token.Is("OR") || token.Is("BETWEEN") || token.Is("(") || token.Is("CASE");
  };
  if (std::ranges::any_of(on, loosens)) return nullptr;
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (auto begin = on.begin(), end = begin; end != on.end(); begin = end + (end == on.end() ? 0 : 1)) {
    end = std::find_if(begin, on.end(), [](const Token& token) { return token.Is("AND"); });
    if (end - begin != 7 || !begin[1].Is(".") || !begin[3].Is("=") || !begin[5].Is(".")) continue;
    const bool is_target_first = Lower(begin[0].text) == Lower(target.alias);
    const auto ours = is_target_first ? begin : begin + 4;
    const auto theirs = is_target_first ? begin + 4 : begin;
    if (Lower(ours->text) != Lower(target.alias) || Lower(theirs->text) != Lower(source_alias)) continue;
    const FieldPtr field = target.schema->GetFieldByName(ours[2].text);
    const ColumnPtr values = source.GetColumnByName(theirs[2].text);
    const auto is_plain = [](const TypePtr& type) {
      return arrow::is_integer(type->id()) || type->id() == arrow::Type::STRING;
    };
    if (!field || !values || !is_plain(field->type()) || !is_plain(values->type()) ||
        arrow::is_integer(field->type()->id()) != arrow::is_integer(values->type()->id()) ||
        std::ranges::count(fields, field->name(), &arrow::Field::name) > 0) {
      continue;
    }
    fields.push_back(field->WithType(values->type())->WithNullable(true));
    columns.push_back(values);
  }
  return fields.empty() ? nullptr : arrow::Table::Make(arrow::schema(fields), columns);
}

struct MergeStatement {
  TokenSpan source;
  std::string source_alias;
  TokenSpan on;
  std::vector<Action> actions;
};

MergeStatement TakeMerge(Parser& in, const Target& target, const std::string& database) {
  MergeStatement merge;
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

/// The source is computed once. Of the target it reads, by index, only the rows that may match.
QueryText MergeQuery(Statement& statement, const Target& target, const MergeStatement& merge) {
  QueryText query(statement);
  const TablePtr source = QueryText(statement).Add("SELECT * FROM ").Add(merge.source).Run();
  query.With("_source", source);
  const bool needs_all = std::ranges::count(merge.actions, Action::Rows::kOnlyInTarget, &Action::rows) > 0;
  const TablePtr keys = needs_all ? nullptr : JoinKeys(merge.on, target, merge.source_alias, *source);
  if (keys) query.With("_matches", target.table.NewScan({.where = keys}).ToTable());
  const std::string ours = keys ? "_matches AS " + QuoteName(target.alias) : target.From();
  const std::string theirs = "_source AS " + QuoteName(merge.source_alias);

  for (const Action& action : merge.actions) {
    if (&action != merge.actions.data()) query.Add(" UNION ALL ");
    AddSelect(query, target, action, merge.source_alias, /*checks_ordering=*/false);
    query.Add(action.rows == Action::Rows::kOnlyInSource
                  ? fmt::format("FROM {} ANTI JOIN {}", theirs, ours)
                  : fmt::format("FROM {} {} JOIN {}", ours, action.rows == Action::Rows::kMatched ? "INNER" : "ANTI",
                                theirs));
    query.Add(" ON (").Add(merge.on).Add(") WHERE true");
    for (const Action& other : std::span(merge.actions.data(), &action + 1)) {
      if (other.rows != action.rows) continue;
      other.condition.empty() ? query.Add(" AND (true") : query.Add(" AND (").Add(other.condition);
      query.Add(&other == &action ? ")" : ") IS NOT TRUE");
    }
  }
  return query;
}

}  // namespace

void Update(Statement& statement) {
  const Target target(statement);
  Action action;
  statement.in.Expect("SET");
  TakeAssignments(statement.in, target, action);
  QueryText query(statement);
  AddSelect(query, target, action, "", /*checks_ordering=*/true);
  AddWhere(statement.in, query.Add("FROM " + target.From()));
  Apply(statement, target, "upsert", [&] { return query; });
}

void Delete(Statement& statement) {
  const Target target(statement);
  std::vector<std::string> columns;
  for (const std::string& name : target.identifiers) columns.push_back(target.Stored(name));
  QueryText query(statement);
  AddWhere(statement.in, query.Add(fmt::format("SELECT {} FROM {}", Join(columns, ", "), target.From())));
  Apply(statement, target, "delete", [&] { return query; });
}

void Merge(Statement& statement) {
  const Target target(statement);
  const MergeStatement merge = TakeMerge(statement.in, target, statement.session.database);
  Apply(statement, target, "upsert", [&] { return MergeQuery(statement, target, merge); });
}

}  // namespace lakedex::ddl
