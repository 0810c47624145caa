#include "table/hudi/write/stamp.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/table.h>

#include <algorithm>
#include <charconv>

#include "base/errors.h"
#include "source/stored_fields.h"
#include "table/hudi/layout/meta_columns.h"

namespace lakedex::hudi {

ColumnPtr NumberedTexts(std::string_view prefix, int64_t first, int64_t count) {
  constexpr int64_t kChunkRows = 1 << 20;
  const auto longest = std::ssize(prefix) + std::ssize(std::to_string(first + count));
  arrow::ArrayVector chunks;
  for (; count > 0; count -= kChunkRows) {
    const int64_t rows = std::min(count, kChunkRows);
    const std::shared_ptr<arrow::Buffer> text = Unwrap(arrow::AllocateBuffer(rows * longest));
    const std::shared_ptr<arrow::Buffer> offsets = Unwrap(arrow::AllocateBuffer((rows + 1) * int64_t{sizeof(int32_t)}));
    char* const start = text->mutable_data_as<char>();
    char* at = start;
    auto* ends = offsets->mutable_data_as<int32_t>();
    ends[0] = 0;
    for (int64_t row = 1; row <= rows; ++row) {
      at = std::to_chars(std::ranges::copy(prefix, at).out, start + text->size(), first++).ptr;
      ends[row] = static_cast<int32_t>(at - start);
    }
    chunks.push_back(std::make_shared<arrow::StringArray>(rows, offsets, text));
  }
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::utf8());
}

Stamp::Stamp(bool has_meta_fields, std::string instant, size_t task, std::string partition, std::string file_name)
    : has_meta_fields_(has_meta_fields),
      instant_(std::move(instant)),
      sequence_prefix_(fmt::format("{}_{}_", instant_, task)),
      partition_(std::move(partition)),
      file_name_(std::move(file_name)) {}

TablePtr Stamp::Apply(const Batch& batch, std::span<const int64_t> rows, const SchemaPtr& stored_schema,
                      std::string_view operation, const TablePtr& stored) {
  if (rows.empty()) return Unwrap(arrow::Table::MakeEmpty(stored_schema));
  const int64_t count = std::ssize(rows);
  const TablePtr given = TakeRows(*batch.rows, rows);
  TablePtr data = given;
  for (int i = 0; stored && i < stored->num_columns(); ++i)
    data = WithColumn(*data, stored->field(i)->name(), stored->column(i));
  if (!operation.empty())
    data = WithColumn(*data, kOperationColumn, Repeat(arrow::StringScalar(std::string(operation)), count));
  std::vector<ColumnPtr> columns(kMetaColumnCount);
  if (has_meta_fields_) {
    // Sharing its memory with the column that it came from, the key is encoded once for both.
    const auto source = std::ranges::find(batch.rows->columns(), batch.key_column);
    const ColumnPtr keys = source == batch.rows->columns().end()
                               ? TakeRows(batch.key_column, rows)
                               : given->column(static_cast<int>(source - batch.rows->columns().begin()));
    columns = {ConstantColumn(instant_, count), NumberedTexts(sequence_prefix_, stamped_, count), keys,
               ConstantColumn(partition_, count), ConstantColumn(file_name_, count)};
    stamped_ += count;
  } else {
    std::ranges::fill(columns, NullColumn(arrow::utf8(), count));
  }
  data = PadRows(*data, WithoutMetaColumns(*stored_schema));
  columns.insert(columns.end(), data->columns().begin(), data->columns().end());
  return arrow::Table::Make(stored_schema, std::move(columns), count);
}

}  // namespace lakedex::hudi
