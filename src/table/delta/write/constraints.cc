#include "table/delta/write/constraints.h"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/conform.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "expr/sql.h"
#include "format/map_leaves.h"
#include "source/block.h"
#include "table/delta/write/schema_text.h"

namespace lakedex::delta {
namespace {

bool HasRequiredField(const arrow::DataType& type) {
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type))
    return !map->item_field()->nullable() || HasRequiredField(*map->item_type());
  return std::ranges::any_of(
      type.fields(), [](const FieldPtr& field) { return !field->nullable() || HasRequiredField(*field->type()); });
}

/// Spark compares a float with a number as a double, so the float 0.1 is above 0.1.
SchemaPtr AsSparkCompares(const SchemaPtr& columns) {
  return MapLeaves(columns, [](int /*leaf*/, const TypePtr& type) {
    return type->id() == arrow::Type::FLOAT ? arrow::float64() : type;
  });
}

/// To Spark, the fields of a null struct are null too.
bool LacksRequiredMember(const arrow::ChunkedArray& column, const arrow::DataType& type) {
  if (type.id() != arrow::Type::STRUCT) return false;
  const std::vector<ColumnPtr> members = Unwrap(column.Flatten());
  for (int i = 0; i < type.num_fields(); ++i) {
    if ((!type.field(i)->nullable() && members[i]->null_count() > 0) ||
        LacksRequiredMember(*members[i], *type.field(i)->type()))
      return true;
  }
  return false;
}

bool IsWordCharacter(char c) { return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z'); }

bool Mentions(const std::string& sql, const std::string& name) {
  for (size_t at = sql.find(name); at != std::string::npos; at = sql.find(name, at + 1)) {
    if ((at == 0 || !IsWordCharacter(sql[at - 1])) && !IsWordCharacter(sql[at + name.size()])) return true;
  }
  return false;
}

std::string DescribeRow(const arrow::Table& rows, int64_t row, const expr::Predicate& condition) {
  std::set<std::string> values;
  for (const expr::Column& column : condition.AllColumns()) {
    const ColumnPtr stored = DescendTo(rows.column(column.path[0]), column.path);
    values.insert(fmt::format("{} is {:.80}", column.name, Unwrap(stored->GetScalar(row))->ToString()));
  }
  return Join(std::vector(values.begin(), values.end()), " and ");
}

}  // namespace

Constraints::Constraints(const Features& features, const std::string& schema_text, const SchemaPtr& columns)
    : columns_(AsSparkCompares(columns)) {
  const Json schema = ParseJson(schema_text);
  for (const auto& [name, sql] : features.properties()) {
    if (name.starts_with(property::kConstraintPrefix))
      conditions_.push_back({name.substr(property::kConstraintPrefix.size()), sql});
  }
  for (const auto& [column, invariant] : FieldsNoted(schema, "delta.invariants"))
    conditions_.push_back({"on " + column, ParseJson(invariant.get<std::string>()).at("expression").at("expression")});
  for (const FieldPtr& field : StrictFields(schema)) {
    if (HasRequiredField(*field->type())) required_.push_back(field);
  }
  for (const auto& [column, declared] : FieldsNoted(schema, "__CHAR_VARCHAR_TYPE_STRING")) {
    const std::string type = declared;
    const FieldPtr field = columns_->GetFieldByName(column);
    const auto length = ParseInteger(std::string_view(type).substr(0, type.size() - 1).substr(type.find('(') + 1));
    if (field && field->type()->id() == arrow::Type::STRING && length) lengths_.emplace_back(column, *length);
  }
}

/// Spark quotes a name in backticks. It gives double quotes and backslashes another meaning than we do.
expr::PredicatePtr Constraints::Parse(const Condition& condition) const {
  std::string sql = condition.sql;
  for (bool is_in_text = false; char& c : sql) {
    is_in_text = is_in_text != (c == '\'');
    if (c == '`' && !is_in_text) c = '"';
  }
  try {
    if (condition.sql.find_first_of("\"\\") != std::string::npos) Reject("it has a double quote or a backslash");
    return expr::ParseSql(sql, *columns_);
  } catch (const Error& error) {
    Fail(ErrorKind::kUnsupported,
         "lakedex cannot check the table's constraint {} ({}), and so adds no rows. Drop the constraint, or write with "
         "Spark. The cause: {}",
         condition.name, condition.sql, error.what());
  }
}

void Constraints::CheckUnderstood() const {
  for (const Condition& condition : conditions_) Parse(condition);
}

void Constraints::CheckUnmentioned(const std::string& column) const {
  for (const auto& [name, sql] : conditions_) {
    if (Mentions(Lower(sql), Lower(column)))
      Reject("cannot change '{}': the constraint {} ({}) has it. Drop that constraint with Spark first.", column, name,
             sql);
  }
}

void Constraints::Check(const arrow::Table& rows) const {
  if (rows.num_rows() == 0) return;
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : columns_->fields())
    columns.push_back(Conform(rows.GetColumnByName(field->name()), *field, Origin::kStored));
  const TablePtr own = arrow::Table::Make(columns_, std::move(columns));
  for (const Condition& condition : conditions_) {
    const auto request = ReadRequest::ForAll(columns_, MappingByName(columns_->fields()), {});
    const expr::PredicatePtr test = Parse(condition);
    expr::Rows all(rows.num_rows());
    std::iota(all.begin(), all.end(), 0);
    const expr::Rows passing =
        expr::Evaluate(*test, *MakeTableBlock(std::make_shared<SplitContext>(request), *own, 0, true), all);
    if (const auto failing = std::ranges::mismatch(all, passing).in1; failing != all.end()) {
      Reject("a row in which {} breaks the table's constraint {} ({}). Correct it.", DescribeRow(*own, *failing, *test),
             condition.name, condition.sql);
    }
  }
  for (const FieldPtr& field : required_) {
    const ColumnPtr column = own->GetColumnByName(field->name());
    if (HasForbiddenNull(*column, *field) || LacksRequiredMember(*column, *field->type()))
      Reject("column '{}' has a null inside it where the table says NOT NULL. Correct it.", field->name());
  }
  for (const auto& [column, length] : lengths_) {
    std::vector<std::string_view> texts;
    AppendViews(*own->GetColumnByName(column), texts);
    for (const std::string_view text : texts) {
      if (std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }) > length)
        Reject("column '{}' holds up to {} characters, and '{:.80}' has more. Shorten it.", column, length, text);
    }
  }
}

}  // namespace lakedex::delta
