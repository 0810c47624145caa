// UPDATE, DELETE and MERGE become queries for the addresses of the rows that change, and for their new values.

#include <arrow/compute/api.h>

#include <algorithm>

#include "base/columns.h"
#include "base/errors.h"
#include "base/text.h"
#include "catalog/hudi_sync.h"
#include "ddl/change_syntax.h"
#include "ddl/queries.h"
#include "ddl/statement.h"
#include "ddl/tables.h"
#include "format/text/input_rows.h"
#include "index/state/indexed_table.h"
#include "lakedex/scan.h"
#include "storage/open/open.h"
#include "table/iceberg/write/options.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write/core/write_input.h"
#include "write/write.h"

namespace lakedex::ddl {
namespace {

/// The column of that name, whatever its case; null if there is none.
FieldPtr FieldNamed(const arrow::Schema& schema, const std::string& name) {
  const auto found =
      std::ranges::find(schema.fields(), Lower(name), [](const FieldPtr& field) { return Lower(field->name()); });
  return found == schema.fields().end() ? nullptr : *found;
}

/// Makes the queries of a statement. They all give the same columns: the values of those that
/// the statement sets, and what WriteInput::Kind::kMatches needs beside them.
class ChangeQueries {
 public:
  ChangeQueries(Statement& statement, const Target& target, const ChangeStatement& change, const TableShape& shape)
      : statement_(statement),
        target_(target),
        change_(change),
        shape_(shape),
        inserts_(std::ranges::any_of(change.actions, &Action::inserts)) {
    if (change.source.empty()) return;
    source_ = QueryText(statement).Add("SELECT * FROM ").Add(change.source).Spill(*target.table.resources.limits);
    if (std::ranges::count(change.actions, Action::Rows::kOnlyInTarget, &Action::rows) == 0) FindMatches();
  }

  /// The statement then sees only these rows of the target, which ScanMatches() gave.
  void Confine(InputRows matches) { matches_ = std::move(matches); }

  /// One for each kind of row that some clause takes.
  std::vector<QueryText> All() const {
    std::vector<QueryText> queries;
    for (const auto rows : {Action::Rows::kMatched, Action::Rows::kOnlyInSource, Action::Rows::kOnlyInTarget}) {
      std::vector<Action> actions = change_.actions;
      std::erase_if(actions, [&](const Action& action) { return action.rows != rows; });
      if (!actions.empty()) queries.push_back(For(actions));
    }
    return queries;
  }

 private:
  /// The first clause whose condition holds takes a row. Each condition is evaluated once, since it may be volatile.
  QueryText For(std::span<const Action> actions) const {
    QueryText query(statement_);
    matches_ ? query.With("_target", *matches_) : query.WithAddresses("_target", target_.info.name);
    if (actions.size() == 1) {  // In this form, the condition reaches the scan.
      AddColumns(query.Add("SELECT "), actions[0]);
      AddTables(query, actions[0]);
      AddCondition(query.Add(" WHERE "), actions[0]);
      return query;
    }
    query.Add("SELECT unnest(_change) FROM (SELECT CASE");
    for (const Action& action : actions) {
      AddCondition(query.Add(" WHEN "), action);
      AddColumns(query.Add(" THEN {"), action);
      query.Add("}");
    }
    AddTables(query.Add(" END AS _change"), actions[0]);
    query.Add(") WHERE _change IS NOT NULL");
    return query;
  }

  static void AddCondition(QueryText& query, const Action& action) {
    action.condition.empty() ? query.Add("true") : query.Add("(").Add(action.condition).Add(")");
  }

  void AddTables(QueryText& query, const Action& action) const {
    const std::string ours = fmt::format("(SELECT *{} FROM _target) AS {}", WholeRow(), QuoteName(target_.alias));
    if (!source_) return void(query.Add(" FROM " + ours));
    const std::string theirs = "_source AS " + QuoteName(change_.source_alias);
    const char* join = action.rows == Action::Rows::kMatched ? "INNER" : "ANTI";
    query.With("_source", *source_)
        .Add(fmt::format(" FROM {} {} JOIN {}", action.inserts() ? theirs : ours, join,
                         action.inserts() ? ours : theirs));
    query.Add(" ON (").Add(change_.on).Add(")").Add(ExactTextMatches());
  }

  /// The alias alone stands for a whole row. A column of that name keeps the addresses and meta columns out of it.
  std::string WholeRow() const {
    if (FieldNamed(*shape_.schema, target_.alias) || (source_ && FieldNamed(*source_->rows->schema(), target_.alias)))
      return "";
    std::vector<std::string> members;
    for (const std::string& name : shape_.schema->field_names())
      members.push_back(fmt::format("{0}: {0}", QuoteName(name)));
    return fmt::format(", {{{}}} AS {}", Join(members, ", "), QuoteName(target_.alias));
  }

  std::string FromSource(const std::string& column) const {
    return QuoteName(change_.source_alias) + "." + QuoteName(column);
  }

  /// Of a source that fits in memory, an index can find the few rows of the target that may match.
  void FindMatches() {
    arrow::FieldVector fields;
    std::vector<ColumnPtr> columns;
    for (const auto& [ours, theirs] : EqualColumns(change_, target_)) {
      const FieldPtr field = FieldNamed(*shape_.schema, ours);
      const ColumnPtr values = source_->is_held() ? source_->rows->GetColumnByName(theirs) : nullptr;
      if (!field || !values || std::ranges::count(fields, field) > 0) continue;
      const bool fits = field->type()->id() == arrow::Type::STRING
                            ? values->type()->id() == arrow::Type::STRING
                            : arrow::is_integer(field->type()->id()) && arrow::is_integer(values->type()->id());
      // A number beyond the column's type comes out as another, whose row the join then drops.
      if (fits)
        columns.push_back(Unwrap(arrow::compute::Cast(values, fields.emplace_back(field)->type(),
                                                      arrow::compute::CastOptions::Unsafe()))
                              .chunked_array());
    }
    if (fields.empty()) return;
    for (FieldPtr& field : fields) field = field->WithNullable(true);
    matches_ = ScanMatches(target_.table, {.where = arrow::Table::Make(arrow::schema(fields), columns), .meta = true});
  }

  /// The engine would round the text '1.5' in order to compare it with the number 2.
  std::string ExactTextMatches() const {
    std::string terms;
    for (const auto& [ours, theirs] : EqualColumns(change_, target_)) {
      const FieldPtr field = FieldNamed(*shape_.schema, ours);
      const FieldPtr given = FieldNamed(*source_->rows->schema(), theirs);
      if (field && given && arrow::is_integer(field->type()->id()) && arrow::is_string(given->type()->id()))
        terms += fmt::format(" AND TRY_CAST({} AS DECIMAL(38, 18)) = {}", FromSource(theirs), target_.Stored(ours));
    }
    return terms;
  }

  void AddValue(QueryText& query, const Action& action, const std::string& column) const {
    if (action.values.contains(column)) return void(query.Add(action.values.at(column)));
    if (action.takes_all && !FieldNamed(*source_->rows->schema(), column))
      Reject("* takes the source's columns by name, and it has no '{}'. Add that column, or list the values.", column);
    query.Add(action.takes_all   ? FromSource(column)
              : action.inserts() ? OmittedValue(shape_, column)
                                 : target_.Stored(column));
  }

  void AddColumn(QueryText& query, const Action& action, const arrow::Field& field) const {
    const std::string& name = field.name();
    const bool is_identifier = Identifies(shape_, name) && action.Sets(name);
    const auto [before, after] = CastFor(field, is_identifier);
    const bool may_move = shape_.takes_origins && std::ranges::count(shape_.key, name, TopLevelName) == 0;
    const bool must_stay = is_identifier && !action.inserts() && !may_move;
    AddValue(query.Add(QuoteName(name) + (must_stay ? ": CASE WHEN " : ": ")).Add(before), action, name);
    query.Add(after);
    if (must_stay) {
      const std::string problem =
          fmt::format("cannot change '{}', a key or partition column. Delete the row, and insert another.", name);
      query.Add(fmt::format(" IS DISTINCT FROM {0} THEN error({1}) ELSE CAST({0} AS {2}) END", target_.Stored(name),
                            QuoteText(problem), EngineType(*field.type())));
    }
    query.Add(", ");
  }

  /// The source's precombine value: its column of that name, or else what a clause sets that column to.
  void AddRank(QueryText& query, const Action& action, const std::string& column) const {
    const auto sets_it = [&](const Action& other) {
      return other.rows == Action::Rows::kMatched && other.values.contains(column);
    };
    const auto setter = std::ranges::find_if(change_.actions, sets_it);
    if (action.rows != Action::Rows::kMatched) return AddValue(query, action, column);
    if (FieldNamed(*source_->rows->schema(), column)) return void(query.Add(FromSource(column)));
    setter == change_.actions.end() ? query.Add("NULL") : query.Add(setter->values.at(column));
  }

  /// As `name: value`, which suits both a SELECT and a struct.
  void AddColumns(QueryText& query, const Action& action) const {
    std::vector<std::string> keys = KeyColumnsOf(shape_);
    // Only all of a row's partition values tell where it moves.
    const auto sets_partition = [&](const Action& other) {
      return std::ranges::any_of(shape_.partition,
                                 [&](const std::string& field) { return other.Sets(TopLevelName(field)); });
    };
    if (shape_.takes_origins && std::ranges::any_of(change_.actions, sets_partition))
      std::ranges::transform(shape_.partition, std::back_inserter(keys), TopLevelName);
    for (const FieldPtr& field : shape_.schema->fields()) {
      const auto sets_it = [&](const Action& other) { return other.Sets(field->name()); };
      if (inserts_ || std::ranges::any_of(change_.actions, sets_it) || std::ranges::count(keys, field->name()) > 0)
        AddColumn(query, action, *field);
    }
    const arrow::FieldVector ranks = source_ ? ColumnsHolding(*shape_.schema, shape_.precombine) : arrow::FieldVector();
    if (!ranks.empty()) query.Add(fmt::format("{}: {{", steering::kRank));
    for (const FieldPtr& field : ranks) {
      AddRank(query.Add(QuoteName(field->name()) + ": TRY_CAST("), action, field->name());
      query.Add(fmt::format(" AS {}){}, ", EngineType(*field->type()), field == ranks.back() ? "}" : ""));
    }
    const auto add_stored = [&](const std::string& name, const char* type) {
      query.Add(
          fmt::format("{}: CAST({} AS {}), ", QuoteName(name), action.inserts() ? "NULL" : target_.Stored(name), type));
    };
    if (!shape_.key_column.empty()) add_stored(shape_.key_column, "VARCHAR");
    add_stored(kFileColumn, "VARCHAR");
    add_stored(kPositionColumn, "BIGINT");
    if (inserts_) query.Add(fmt::format("{}: {}, ", steering::kInserts, action.inserts()));
    query.Add(fmt::format("{}: {}", steering::kDeletes, action.deletes));
  }

  Statement& statement_;
  const Target& target_;
  const ChangeStatement& change_;
  const TableShape& shape_;
  bool inserts_;
  std::optional<InputRows> source_;   ///< It is computed once.
  std::optional<InputRows> matches_;  ///< If these are absent, the engine scans the target.
};

WriteInput RunAll(const ChangeQueries& queries, const Limits& limits) {
  const auto run_all = [&](const auto& add) {
    for (const QueryText& query : queries.All()) query.Stream(limits, add);
  };
  return {InputRows::Produced(run_all), WriteInput::Kind::kMatches};
}

Options UpdateMarks(const IndexedTable& table) {
  return table.format == iceberg::kFormat ? Options{{iceberg::kIsUpdateOption, "true"}} : Options();
}

void Apply(Statement& statement, const Target& target, const ChangeStatement& change, const std::string& operation,
           const Options& more = {}) {
  const IndexedTable& table = target.table;
  if (statement.explains) {
    const auto opened =
        FindWritableSource(table.format, table.location)
            ->OpenToWrite(OpenStorage(table.location, table.options), {.options = table.options}, table.resources);
    opened->Look();
    const ChangeQueries queries(statement, target, change, opened->snapshot().shape());
    for (const QueryText& query : queries.All()) query.Explain();
    return;
  }
  const auto rows = [&](const WritableSnapshot& now) {
    return RunAll(ChangeQueries(statement, target, change, now.shape()), *table.resources.limits);
  };
  WriteToTable(statement, target.info, operation, rows, more);
}

}  // namespace

void Update(Statement& statement) {
  const Target target(statement);
  Apply(statement, target, TakeUpdate(statement.in, target), "upsert", UpdateMarks(target.table));
}

Commit UpdateMatches(const IndexedTable& table, const std::map<std::string, std::string>& values,
                     const std::optional<Where>& where, const QueryEngine& engine, bool dry_run) {
  if (values.empty()) Reject("name a column to set");
  FindWritableSource(table.format, table.location);
  std::vector<std::string> assignments;
  for (const auto& [column, value] : values)
    assignments.push_back(fmt::format("{} = ({}\n)", QuoteName(column), value));
  const std::string script = "UPDATE SET " + Join(assignments, ", ");
  Session session;
  const ChangeOptions changes;
  Statement statement = {session, table.resources, Parser(script, TokenizeStatement(script, 0)), engine, changes};
  const Target target(table);
  statement.in.Expect("UPDATE");
  const ChangeStatement change = TakeUpdate(statement.in, target);
  if (statement.in.Peek().begin < script.size() || change.actions[0].values.size() != values.size() ||
      !change.actions[0].condition.empty())
    Reject("each new value must be one SQL expression, such as fare * 2");
  const auto rows = [&](const WritableSnapshot& now) {
    ChangeQueries queries(statement, target, change, now.shape());
    queries.Confine(ScanMatches(table, {.where = where, .meta = true}));
    return RunAll(queries, *table.resources.limits);
  };
  WriteOptions options = {.options = UpdateMarks(table)};
  options.options[kOperationOption] = "upsert";
  options.options.merge(Options(table.options));
  return catalog::WriteAndSync(
      table, options, [&](WritableTable& opened) { return WriteLocked(opened, rows, dry_run); }, dry_run);
}

void Delete(Statement& statement) {
  const Target target(statement);
  Apply(statement, target, TakeDelete(statement.in), "delete");
}

void Merge(Statement& statement) {
  const Target target(statement);
  Apply(statement, target, TakeMerge(statement.in, target, statement.session.database), "upsert");
}

}  // namespace lakedex::ddl
