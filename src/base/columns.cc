#include "base/columns.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"

namespace lakedex {
namespace {

/// Strings and lists have offsets of 32 bits.
constexpr int64_t kMaxChunkBytes = INT32_MAX;
constexpr size_t kParallelRows = 100'000;

ArrayPtr TakeFromArray(const arrow::Array& array, std::span<const int64_t> rows) {
  const arrow::Int64Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return Unwrap(arrow::compute::Take(array, indices));
}

/// Arrow's own Take would first join all chunks, which costs the whole column however few rows are wanted.
ColumnPtr TakeAcrossChunks(const arrow::ChunkedArray& column, std::span<const int64_t> rows) {
  std::vector<int64_t> starts = {0};
  for (const ArrayPtr& chunk : column.chunks()) starts.push_back(starts.back() + chunk->length());

  // The chunk at every so many rows. A binary search for each of many shuffled rows would cost more than moving them.
  const int shift = std::bit_width(static_cast<uint64_t>(column.length() / (16 * column.num_chunks())));
  std::vector<int32_t> guide;
  for (int32_t chunk = 0; chunk < column.num_chunks(); ++chunk)
    guide.resize(((starts[chunk + 1] - 1) >> shift) + 1, chunk);

  std::vector<std::vector<int64_t>> wanted(column.num_chunks());
  std::vector<int32_t> chunk_of(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    int32_t chunk = guide[rows[i] >> shift];
    while (rows[i] >= starts[chunk + 1]) ++chunk;
    chunk_of[i] = chunk;
    wanted[chunk].push_back(rows[i] - starts[chunk]);
  }

  arrow::ArrayVector pieces;
  std::vector<int64_t> next_in_chunk;
  int64_t taken = 0;
  for (int i = 0; i < column.num_chunks(); ++i) {
    next_in_chunk.push_back(taken);
    taken += std::ssize(wanted[i]);
    if (!wanted[i].empty()) pieces.push_back(TakeFromArray(*column.chunk(i), wanted[i]));
  }
  auto in_stored_order = std::make_shared<arrow::ChunkedArray>(pieces, column.type());
  if (std::ranges::is_sorted(chunk_of)) return in_stored_order;
  if (arrow::util::TotalBufferSize(*in_stored_order) > kMaxChunkBytes && rows.size() > 1) {
    in_stored_order = nullptr;
    pieces = TakeAcrossChunks(column, rows.first(rows.size() / 2))->chunks();
    std::ranges::copy(TakeAcrossChunks(column, rows.subspan(rows.size() / 2))->chunks(), std::back_inserter(pieces));
    return std::make_shared<arrow::ChunkedArray>(pieces, column.type());
  }

  std::vector<int64_t> order(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) order[i] = next_in_chunk[chunk_of[i]]++;
  return AsColumn(TakeFromArray(*Unwrap(arrow::Concatenate(pieces)), order));
}

bool IsRun(std::span<const int64_t> rows) {
  return std::ranges::adjacent_find(rows, [](int64_t a, int64_t b) { return b != a + 1; }) == rows.end();
}

ColumnPtr Take(const ColumnPtr& column, std::span<const int64_t> rows, bool is_run) {
  if (rows.empty()) return std::make_shared<arrow::ChunkedArray>(arrow::ArrayVector{}, column->type());
  if (is_run) return column->Slice(rows.front(), std::ssize(rows));
  if (column->num_chunks() == 1) return AsColumn(TakeFromArray(*column->chunk(0), rows));
  return TakeAcrossChunks(*column, rows);
}

}  // namespace

int64_t BytesOf(const arrow::Table& rows) {
  const arrow::Result<int64_t> shown = arrow::util::ReferencedBufferSize(rows);
  return shown.ok() ? *shown : arrow::util::TotalBufferSize(rows);
}

ColumnPtr TakeRows(const ColumnPtr& column, std::span<const int64_t> rows) { return Take(column, rows, IsRun(rows)); }

TablePtr TakeRows(const arrow::Table& table, std::span<const int64_t> rows) {
  const bool is_run = IsRun(rows);
  std::vector<ColumnPtr> columns = table.columns();
  const auto take = [&](size_t i) { columns[i] = Take(columns[i], rows, is_run); };
  if (is_run || rows.size() < kParallelRows) {
    for (size_t i = 0; i < columns.size(); ++i) take(i);
  } else {
    ParallelFor(columns.size(), take);
  }
  return arrow::Table::Make(table.schema(), std::move(columns), std::ssize(rows));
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
  for (const std::string_view value : values) builder.UnsafeAppend(value);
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
