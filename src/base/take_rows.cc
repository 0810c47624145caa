#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/errors.h"
#include "base/parallel.h"

namespace lakedex {
namespace {

/// Strings and lists have offsets of 32 bits.
constexpr int64_t kMaxChunkBytes = INT32_MAX;
constexpr size_t kParallelRows = 100'000;

ArrayPtr TakeFromArray(const arrow::Array& array, std::span<const int64_t> rows) {
  const arrow::Int64Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return Unwrap(arrow::compute::Take(array, indices));
}

/// Where some rows of a column are.
struct RowsInChunks {
  RowsInChunks(const arrow::ChunkedArray& column, std::span<const int64_t> rows)
      : chunk(rows.size()), row(rows.size()) {
    std::vector<int64_t> starts = {0};
    for (const ArrayPtr& each : column.chunks()) starts.push_back(starts.back() + each->length());

    // The chunk at every so many rows. A binary search for each of many shuffled rows would cost more than moving them.
    const int shift = std::bit_width(static_cast<uint64_t>(column.length() / (16 * column.num_chunks())));
    std::vector<int32_t> guide;
    for (int32_t each = 0; each < column.num_chunks(); ++each)
      guide.resize(((starts[each + 1] - 1) >> shift) + 1, each);
    for (size_t i = 0; i < rows.size(); ++i) {
      int32_t found = guide[rows[i] >> shift];
      while (rows[i] >= starts[found + 1]) ++found;
      chunk[i] = found;
      row[i] = rows[i] - starts[found];
    }
  }
  int64_t size() const { return std::ssize(row); }

  std::vector<int32_t> chunk;
  std::vector<int64_t> row;
};

template <typename Number>
arrow::BufferVector GatherNumbers(const arrow::ChunkedArray& column, const RowsInChunks& rows) {
  std::vector<const char*> values;
  for (const ArrayPtr& chunk : column.chunks())
    values.push_back(chunk->data()->GetValues<char>(1, chunk->offset() * int64_t{sizeof(Number)}));
  const std::shared_ptr<arrow::Buffer> buffer = Unwrap(arrow::AllocateBuffer(rows.size() * int64_t{sizeof(Number)}));
  auto* out = buffer->mutable_data_as<Number>();
  for (int64_t i = 0; i < rows.size(); ++i) out[i] = Load<Number>(values[rows.chunk[i]] + rows.row[i] * sizeof(Number));
  return {nullptr, buffer};
}

/// Nothing if they would outgrow one array.
arrow::BufferVector GatherStrings(const arrow::ChunkedArray& column, const RowsInChunks& rows) {
  std::vector<std::string_view> views(rows.size());
  int64_t bytes = 0;
  for (int64_t i = 0; i < rows.size(); ++i) {
    views[i] = static_cast<const arrow::BinaryArray&>(*column.chunk(rows.chunk[i])).GetView(rows.row[i]);
    bytes += std::ssize(views[i]);
  }
  if (bytes > kMaxChunkBytes) return {};
  const std::shared_ptr<arrow::Buffer> offsets =
      Unwrap(arrow::AllocateBuffer((rows.size() + 1) * int64_t{sizeof(int32_t)}));
  const std::shared_ptr<arrow::Buffer> text = Unwrap(arrow::AllocateBuffer(bytes));
  auto* ends = offsets->mutable_data_as<int32_t>();
  char* out = text->mutable_data_as<char>();
  ends[0] = 0;
  for (int64_t i = 0; i < rows.size(); ++i) {
    constexpr int64_t kAhead = 16;
    if (i + kAhead < rows.size()) __builtin_prefetch(views[i + kAhead].data());
    ends[i + 1] = ends[i] + static_cast<int32_t>(views[i].copy(out + ends[i], views[i].size()));
  }
  return {nullptr, offsets, text};
}

/// For the commonest types, with no call for each chunk; else null.
ArrayPtr GatherFlat(const arrow::ChunkedArray& column, const RowsInChunks& rows) {
  const arrow::Type::type type = column.type()->id();
  const int width = arrow::is_primitive(type) ? column.type()->byte_width() : 0;
  arrow::BufferVector buffers;
  if (arrow::is_binary_like(type)) buffers = GatherStrings(column, rows);
  if (width == sizeof(uint32_t)) buffers = GatherNumbers<uint32_t>(column, rows);
  if (width == sizeof(uint64_t)) buffers = GatherNumbers<uint64_t>(column, rows);
  if (buffers.empty()) return nullptr;
  if (column.null_count() > 0) {
    buffers[0] = Unwrap(arrow::AllocateEmptyBitmap(rows.size()));
    uint8_t* is_valid = buffers[0]->mutable_data();
    for (int64_t i = 0; i < rows.size(); ++i)
      arrow::bit_util::SetBitTo(is_valid, i, column.chunk(rows.chunk[i])->IsValid(rows.row[i]));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(column.type(), rows.size(), std::move(buffers)));
}

/// Arrow's own Take would first join all chunks, which costs the whole column however few rows are wanted.
ColumnPtr TakeAcrossChunks(const arrow::ChunkedArray& column, std::span<const int64_t> rows) {
  const RowsInChunks places(column, rows);
  if (const ArrayPtr flat = GatherFlat(column, places)) return AsColumn(flat);
  std::vector<std::vector<int64_t>> wanted(column.num_chunks());
  for (size_t i = 0; i < rows.size(); ++i) wanted[places.chunk[i]].push_back(places.row[i]);

  arrow::ArrayVector pieces;
  std::vector<int64_t> next_in_chunk;
  int64_t taken = 0;
  for (int i = 0; i < column.num_chunks(); ++i) {
    next_in_chunk.push_back(taken);
    taken += std::ssize(wanted[i]);
    if (!wanted[i].empty()) pieces.push_back(TakeFromArray(*column.chunk(i), wanted[i]));
  }
  auto in_stored_order = std::make_shared<arrow::ChunkedArray>(pieces, column.type());
  if (std::ranges::is_sorted(places.chunk)) return in_stored_order;
  if (arrow::util::TotalBufferSize(*in_stored_order) > kMaxChunkBytes && rows.size() > 1) {
    in_stored_order = nullptr;
    pieces = TakeAcrossChunks(column, rows.first(rows.size() / 2))->chunks();
    std::ranges::copy(TakeAcrossChunks(column, rows.subspan(rows.size() / 2))->chunks(), std::back_inserter(pieces));
    return std::make_shared<arrow::ChunkedArray>(pieces, column.type());
  }

  std::vector<int64_t> order(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) order[i] = next_in_chunk[places.chunk[i]]++;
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

}  // namespace lakedex
