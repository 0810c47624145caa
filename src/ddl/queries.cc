#include "ddl/queries.h"

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "base/time_text.h"
#include "format/hadoop/hive_type.h"

namespace lakedex::ddl {
namespace {

std::string Quote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

/// To the engine, a database of several levels is one name. This gives that of a table whose name starts at `first`,
/// and how many tokens it takes; or none.
std::pair<std::string, size_t> NestedDatabaseAt(catalog::Catalog* catalog, TokenSpan tokens, size_t first) {
  if (catalog == nullptr || !catalog->has_nested_databases() || (first > 0 && tokens[first - 1].Is("."))) return {};
  std::vector<std::string> parts = {Lower(tokens[first].text)};
  for (size_t i = first + 1; i + 1 < tokens.size() && tokens[i].Is("."); i += 2)
    parts.push_back(Lower(tokens[i + 1].text));
  const std::string database = Join(std::span(parts).first(parts.size() - 1), ".");
  if (parts.size() < 3 || !catalog->FindTable({database, parts.back()})) return {};
  return {database, (2 * parts.size()) - 3};
}

void SetLimits(const Limits& limits, Query& query) {
  query.memory_bytes = limits.memory_bytes - limits.spill_bytes;
  query.threads = static_cast<int64_t>(limits.threads);
  query.spill_folder = limits.spill_folder;
}

}  // namespace

std::string OmittedValue(const TableShape& table, const std::string& column) {
  CheckMayOmit(table, column);
  if (!table.defaults.contains(column)) return "NULL";
  const arrow::Scalar& value = *table.defaults.at(column);
  if (arrow::is_nested(value.type->id()))
    Fail(ErrorKind::kUnsupported, "the column '{}' has a default that SQL cannot fill in. Give it in every new row.",
         column);
  const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&value);
  if (bytes == nullptr || value.type->id() == arrow::Type::STRING) return QuoteText(value.ToString());
  return fmt::format("unhex('{}')", arrow::HexEncode(bytes->view()));
}

std::string QuoteName(std::string_view name) { return Quote(name, '"'); }
std::string QuoteText(std::string_view text) { return Quote(text, '\''); }

std::string EngineType(const arrow::DataType& type) {
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type))
    return fmt::format("MAP({}, {})", EngineType(*map->key_type()), EngineType(*map->item_type()));
  if (const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type))
    return !timestamp->timezone().empty()               ? "TIMESTAMPTZ"
           : timestamp->unit() == arrow::TimeUnit::NANO ? "TIMESTAMP_NS"
                                                        : "TIMESTAMP";
  if (type.id() == arrow::Type::LIST) return EngineType(*type.field(0)->type()) + "[]";
  if (type.id() == arrow::Type::TIME32 || type.id() == arrow::Type::TIME64) return "TIME";
  if (type.id() == arrow::Type::NA) return "INTEGER";
  if (type.id() != arrow::Type::STRUCT) return hadoop::HiveTypeName(type);
  std::vector<std::string> fields;
  for (const FieldPtr& field : type.fields())
    fields.push_back(QuoteName(field->name()) + " " + EngineType(*field->type()));
  return fmt::format("STRUCT({})", Join(fields, ", "));
}

bool Identifies(const TableShape& table, const std::string& column) {
  return std::ranges::count(table.key, column, TopLevelName) +
             std::ranges::count(table.partition, column, TopLevelName) >
         0;
}

/// The engine rounds in a cast, also from text. A lambda lets the check see the value without computing it again.
std::pair<std::string, std::string> CastFor(const arrow::Field& field, bool is_exact) {
  const arrow::Type::type id = field.type()->id();
  const std::string type = EngineType(*field.type());
  const bool is_number = arrow::is_integer(id) || arrow::is_decimal(id);
  if (!is_exact || !(is_number || arrow::is_floating(id) || arrow::is_temporal(id)))
    return {"CAST(", fmt::format(" AS {})", type)};
  const std::string text_differs =
      is_number ? fmt::format("TRY_CAST(_v AS DECIMAL(38, 18)) != TRY_CAST(CAST(_v AS {}) AS DECIMAL(38, 18))", type)
                : "false";
  const std::string problem = QuoteText(
      fmt::format(" does not fit '{}', which is {} and identifies the row. Convert it yourself.", field.name(), type));
  return {"list_transform([",
          fmt::format("], lambda _v: CASE WHEN CASE WHEN typeof(_v) = 'VARCHAR' THEN {1} ELSE CAST(_v AS {0}) != _v "
                      "END THEN error('the value ' || _v || {2}) ELSE CAST(_v AS {0}) END)[1]",
                      type, text_differs, problem)};
}

QueryText& QueryText::Add(std::string_view text) {
  query_.sql += text;
  return *this;
}

/// Hive's backticks become double quotes, which the name of its default database needs as well.
QueryText& QueryText::Add(TokenSpan tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (&token != tokens.data() && token.begin > (&token - 1)->end) query_.sql += ' ';
    origins_.emplace_back(query_.sql.size(), &token);
    if (const size_t count = AddVersionedTable(tokens.subspan(i)); count > 0) {
      i += count - 1;
      continue;
    }
    if (const auto [database, count] = NestedDatabaseAt(statement_.session.catalog.get(), tokens, i); count > 0) {
      query_.sql += QuoteName(database);
      i += count - 1;
      continue;
    }
    const bool is_quoted = token.kind == Token::Kind::kQuotedName || (token.Is("DEFAULT") && (&token + 1)->Is("."));
    query_.sql += is_quoted                          ? QuoteName(token.text)
                  : token.kind == Token::Kind::kText ? QuoteText(token.text)
                                                     : token.text;
  }
  if (!tokens.empty()) origins_.emplace_back(query_.sql.size(), &tokens.back() + 1);  // A statement ends in a kEnd.
  return *this;
}

/// As in Spark: name [FOR] VERSION AS OF 3, or TIMESTAMP AS OF '2026-01-02 03:04:05'.
size_t QueryText::AddVersionedTable(TokenSpan tokens) {
  size_t at = 0;
  const auto accept = [&](const char* word) {
    const bool is_next = at < tokens.size() && tokens[at].Is(word);
    if (is_next) ++at;
    return is_next;
  };
  std::vector<std::string> parts;
  do {
    if (at == tokens.size() || !tokens[at].is_name()) return 0;
    parts.push_back(Lower(tokens[at++].text));
  } while (accept("."));
  accept("FOR");
  const bool is_time = accept("TIMESTAMP") || accept("SYSTEM_TIME");
  if ((!is_time && !accept("VERSION") && !accept("SYSTEM_VERSION")) || !accept("AS") || !accept("OF")) return 0;
  if (is_time && !accept("TIMESTAMP")) accept("DATE");
  const Token& value = tokens.data()[at];  // A statement ends in a kEnd.
  const std::optional<int64_t> millis = MillisOf(value.text);
  if (at == tokens.size() || (is_time ? value.kind != Token::Kind::kText || !millis
                                      : value.kind != Token::Kind::kText && !IsDigits(value.text)))
    statement_.in.RejectAt(value, is_time ? "expected a time such as '2026-01-02 03:04:05'"
                                          : "expected a version from the table's history");
  const std::string database = fmt::format("_version_{}", query_.versions.size() + 1);
  query_.versions[database] = {Join(std::span(parts).first(parts.size() - 1), "."),
                               is_time ? Version(TimeOfMillis(*millis)) : Version(value.text)};
  query_.sql += fmt::format("{}.{}", database, QuoteName(parts.back()));
  return at + 1;
}

QueryText& QueryText::With(const std::string& name, const InputRows& rows) {
  rows.is_held() ? void(query_.inputs[name] = rows.rows)
                 : void(query_.streams[name] = ReaderOf(rows.rows->schema(), rows.Read()));
  return *this;
}

QueryText& QueryText::WithAddresses(const std::string& name, const catalog::TableName& table) {
  query_.addressed[name] = {table.database, table.table};
  return *this;
}

void QueryText::Stream(const Limits& limits, const std::function<void(const TablePtr&)>& add) const {
  Query query = query_;
  query.on_rows = add;
  SetLimits(limits, query);
  add(Run(query));
}

void QueryText::Give() const {
  Query query = query_;
  query.is_result = true;
  statement_.result.rows = Run(std::move(query));
}

void QueryText::Explain() const {
  Query query = query_;
  query.explains = true;
  TablePtr& lines = statement_.result.rows;
  lines = lines ? Unwrap(arrow::ConcatenateTables({lines, Run(query)})) : Run(query);
}

TablePtr QueryText::Run(Query query) const {
  if (!statement_.engine)
    Fail(ErrorKind::kUnsupported, "this statement needs a query engine. Run it through Python or `lakedex sql`.");

  if (query.memory_bytes == 0) SetLimits(*statement_.resources.limits, query);
  try {
    return statement_.engine(query);
  } catch (const QuerySyntaxError& error) {
    const auto after = std::ranges::upper_bound(origins_, error.offset(), {}, &std::pair<size_t, const Token*>::first);
    if (after == origins_.begin()) throw;
    statement_.in.RejectAt(*(after - 1)->second, error.what());
  }
}

void Select(Statement& statement) {
  QueryText query(statement);
  query.Add(statement.in.Until("a query", {}));
  statement.explains ? query.Explain() : query.Give();
}

}  // namespace lakedex::ddl
