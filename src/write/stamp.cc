#include "write/stamp.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/table.h>

#include <algorithm>
#include <charconv>

#include "base/errors.h"

namespace lakedex {

Stamp::Stamp(std::string instant, size_t task, std::string partition, std::string file_name)
    : instant_(std::move(instant)),
      sequence_prefix_(fmt::format("{}_{}_", instant_, task)),
      partition_(std::move(partition)),
      file_name_(std::move(file_name)) {}

ColumnPtr Stamp::SequenceNumbers(int64_t count) {
  constexpr int64_t kChunkRows = 1 << 20;
  const auto longest = std::ssize(sequence_prefix_) + std::ssize(std::to_string(stamped_ + count));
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
      at = std::to_chars(std::ranges::copy(sequence_prefix_, at).out, start + text->size(), stamped_++).ptr;
      ends[row] = static_cast<int32_t>(at - start);
    }
    chunks.push_back(std::make_shared<arrow::StringArray>(rows, offsets, text));
  }
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::utf8());
}

TablePtr Stamp::Apply(const Batch& batch, std::span<const int64_t> rows, const SchemaPtr& stored_schema) {
  if (rows.empty()) return Unwrap(arrow::Table::MakeEmpty(stored_schema));
  const int64_t count = std::ssize(rows);
  const TablePtr data = TakeRows(*batch.rows, rows);
  // Sharing its memory with the column that it came from, the key is encoded once for both.
  const auto source = std::ranges::find(batch.rows->columns(), batch.key_column);
  const ColumnPtr keys = source == batch.rows->columns().end()
                             ? TakeRows(batch.key_column, rows)
                             : data->column(static_cast<int>(source - batch.rows->columns().begin()));

  std::vector<ColumnPtr> columns = {ConstantColumn(instant_, count), SequenceNumbers(count), keys,
                                    ConstantColumn(partition_, count), ConstantColumn(file_name_, count)};
  columns.insert(columns.end(), data->columns().begin(), data->columns().end());
  return arrow::Table::Make(stored_schema, std::move(columns), count);
}

}  // namespace lakedex
