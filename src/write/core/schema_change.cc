#include "write/core/schema_change.h"

#include <arrow/array/util.h>
#include <arrow/table.h>

#include <arrow/type_traits.h>
#include <utility>
#include "base/conform.h"
#include "base/errors.h"

namespace lakedex {

SchemaPtr SchemaChange::Apply(const arrow::Schema& before) const {
  arrow::FieldVector fields;
  for (FieldPtr field : before.fields()) {
    const std::string name = field->name();
    if (retyped.contains(name)) field = field->WithType(retyped.at(name));
    if (renamed.contains(name)) field = field->WithName(renamed.at(name));
    if (!dropped.contains(name)) fields.push_back(field);
  }
  for (const Added& column : added) fields.push_back(column.field);
  return arrow::schema(std::move(fields));
}

TablePtr SchemaChange::Apply(const arrow::Table& rows, const SchemaPtr& after) const {
  std::vector<ColumnPtr> columns;
  for (int i = 0; i < rows.num_columns(); ++i) {
    if (!dropped.contains(rows.field(i)->name())) columns.push_back(rows.column(i));
  }
  for (const auto& [field, value] : added) {
    columns.push_back(value ? AsColumn(Unwrap(arrow::MakeArrayFromScalar(*value, rows.num_rows())))
                            : NullColumn(field->type(), rows.num_rows()));
  }
  for (int i = 0; ColumnPtr& column : columns) {
    const arrow::Field& field = *after->field(i++);
    const bool is_text = column->type()->id() == arrow::Type::STRING;
    const bool becomes_text = field.type()->id() == arrow::Type::STRING;
    const ColumnPtr old = std::exchange(column, Conform(column, field,
                                                        becomes_text ? Origin::kStored
                                                        : is_text    ? Origin::kText
                                                                     : Origin::kTyped));
    if (is_text && arrow::is_integer(field.type()->id()) &&
        !Conform(column, arrow::Field("", arrow::utf8()), Origin::kStored)->Equals(old))
      Reject("column '{}' has text, such as 007, that would not stay as it is in a number. Correct it first.",
             field.name());
  }
  return arrow::Table::Make(after, std::move(columns), rows.num_rows());
}

}  // namespace lakedex
