#include "base/columns.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {

int64_t BytesOf(const arrow::Table& rows) {
  const arrow::Result<int64_t> shown = arrow::util::ReferencedBufferSize(rows);
  return shown.ok() ? *shown : arrow::util::TotalBufferSize(rows);
}

TablePtr TableOf(std::vector<ColumnPtr> columns) {
  arrow::FieldVector fields;
  for (const ColumnPtr& column : columns) fields.push_back(arrow::field("", column->type()));
  return arrow::Table::Make(arrow::schema(std::move(fields)), std::move(columns));
}

ArrayPtr Contiguous(const arrow::ChunkedArray& column) {
  if (column.num_chunks() == 0) return Unwrap(arrow::MakeEmptyArray(column.type()));
  return column.num_chunks() == 1 ? column.chunk(0) : Unwrap(arrow::Concatenate(column.chunks()));
}

ColumnPtr AsColumn(ArrayPtr array) { return std::make_shared<arrow::ChunkedArray>(std::move(array)); }

ColumnPtr NullColumn(const TypePtr& type, int64_t length) {
  return AsColumn(Unwrap(arrow::MakeArrayOfNull(type, length)));
}

ColumnPtr ConstantColumn(std::string_view value, int64_t length) {
  const auto zeros = std::make_shared<arrow::Int8Array>(length, arrow::Buffer::FromString(std::string(length, '\0')));
  return AsColumn(std::make_shared<arrow::DictionaryArray>(arrow::dictionary(arrow::int8(), arrow::utf8()), zeros,
                                                           StringColumn({&value, 1})->chunk(0)));
}

std::optional<std::string_view> ConstantOf(const arrow::ChunkedArray& column) {
  if (column.type()->id() != arrow::Type::DICTIONARY || column.num_chunks() != 1) return std::nullopt;
  const ArrayPtr& entries = static_cast<const arrow::DictionaryArray&>(*column.chunk(0)).dictionary();
  if (entries->length() != 1 || entries->type_id() != arrow::Type::STRING) return std::nullopt;
  return static_cast<const arrow::StringArray&>(*entries).GetView(0);
}

ColumnPtr NumberColumn(std::vector<int64_t> numbers) {
  const int64_t count = std::ssize(numbers);
  return AsColumn(std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(numbers))));
}

std::vector<int64_t> Numbers(const arrow::ChunkedArray& column) {
  std::vector<int64_t> numbers;
  for (const ArrayPtr& chunk : column.chunks()) {
    const int64_t* values = chunk->data()->GetValues<int64_t>(1);
    numbers.insert(numbers.end(), values, values + chunk->length());
  }
  return numbers;
}

ColumnPtr StringColumn(std::span<const std::string_view> values) {
  arrow::StringBuilder builder;
  int64_t bytes = 0;
  for (const std::string_view value : values) bytes += std::ssize(value);
  Check(builder.Reserve(std::ssize(values)));
  Check(builder.ReserveData(bytes));
  // An empty view may point nowhere, which memcpy does not allow.
  for (const std::string_view value : values) value.empty() ? builder.UnsafeAppend("", 0) : builder.UnsafeAppend(value);
  return AsColumn(Unwrap(builder.Finish()));
}

void AppendViews(const arrow::ChunkedArray& strings, std::vector<std::string_view>& views) {
  views.reserve(views.size() + strings.length());
  for (const ArrayPtr& chunk : strings.chunks()) {
    const auto& values = static_cast<const arrow::BinaryArray&>(*chunk);
    const bool has_nulls = values.null_count() > 0;
    for (int64_t i = 0; i < values.length(); ++i) {
      views.push_back(has_nulls && values.IsNull(i) ? std::string_view() : values.GetView(i));
    }
  }
}

ColumnPtr FindColumn(const arrow::Table& table, std::string_view dotted_name) {
  const std::vector<std::string_view> names = Split(dotted_name, '.');
  ColumnPtr column = table.GetColumnByName(std::string(names[0]));
  for (size_t i = 1; column && i < names.size(); ++i) {
    const auto* parent = dynamic_cast<const arrow::StructType*>(column->type().get());
    const int child = parent != nullptr ? parent->GetFieldIndex(std::string(names[i])) : -1;
    column = child < 0 ? nullptr : Unwrap(column->Flatten())[child];
  }
  return column;
}

FieldPtr FindField(const arrow::Schema& schema, std::string_view dotted_name) {
  const std::vector<std::string_view> names = Split(dotted_name, '.');
  FieldPtr field = schema.GetFieldByName(names[0]);
  for (size_t i = 1; field && i < names.size(); ++i) {
    const auto* parent = dynamic_cast<const arrow::StructType*>(field->type().get());
    field = parent != nullptr ? parent->GetFieldByName(std::string(names[i])) : nullptr;
  }
  return field;
}

std::string TopLevelName(std::string_view dotted_name) {
  return std::string(dotted_name.substr(0, dotted_name.find('.')));
}

arrow::FieldVector ColumnsHolding(const arrow::Schema& schema, std::span<const std::string> fields) {
  arrow::FieldVector columns = schema.fields();
  std::erase_if(columns,
                [&](const FieldPtr& column) { return std::ranges::count(fields, column->name(), TopLevelName) == 0; });
  return columns;
}

TablePtr WithColumn(const arrow::Table& rows, const std::string& name, const ColumnPtr& column) {
  return Unwrap(rows.AddColumn(rows.num_columns(), arrow::field(name, column->type()), column));
}

ColumnPtr JoinColumns(std::span<const ColumnPtr> columns, const TypePtr& type) {
  arrow::ArrayVector chunks;
  for (const ColumnPtr& column : columns) std::ranges::copy(column->chunks(), std::back_inserter(chunks));
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), type);
}

std::vector<int64_t> Sequence(int64_t count, int64_t first) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::optional<int64_t> FirstNull(const arrow::ChunkedArray& column) {
  int64_t start = 0;
  for (const ArrayPtr& chunk : column.chunks()) {
    for (int64_t i = 0; chunk->null_count() > 0 && i < chunk->length(); ++i) {
      if (chunk->IsNull(i)) return start + i;
    }
    start += chunk->length();
  }
  return std::nullopt;
}

}  // namespace lakedex
