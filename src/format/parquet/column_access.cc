#include "format/parquet/column_access.h"

#include <arrow/array.h>
#include <arrow/buffer_builder.h>
#include <arrow/table.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "format/parquet/chunk_reader.h"
#include "storage/prefetch.h"

namespace lakedex::pq {
namespace {

/// Whether the leaf is a whole column whose stored values are, byte for byte, Arrow's values of `type`.
bool IsStoredAs(const Leaf& leaf, const arrow::DataType& type) {
  if (leaf.path.size() != 1 || leaf.calendar || !leaf.path[0]->type()->Equals(type)) return false;
  if (arrow::is_binary_like(type.id())) return true;
  return arrow::is_primitive(type.id()) && !leaf.is_boolean && leaf.width == type.byte_width();
}

ArrayPtr ToArray(const LeafRows& rows, const TypePtr& type) {
  arrow::TypedBufferBuilder<bool> validity;
  Check(validity.Reserve(rows.rows));
  std::string data;
  std::vector<int32_t> offsets = {0};
  for (int64_t row = 0, value = 0; row < rows.rows; ++row) {
    const bool is_valid = rows.DefinitionAt(row) == rows.leaf->max_definition;
    validity.UnsafeAppend(is_valid);
    is_valid ? data.append(rows.values[value++]) : data.append(rows.values.width(), '\0');
    if (rows.values.width() == 0) offsets.push_back(static_cast<int32_t>(data.size()));
  }
  arrow::BufferVector buffers(rows.values.width() == 0 ? 3 : 2);
  buffers.front() = Unwrap(validity.Finish());
  if (rows.values.width() == 0) buffers[1] = arrow::Buffer::FromVector(std::move(offsets));
  buffers.back() = arrow::Buffer::FromString(std::move(data));
  return arrow::MakeArray(arrow::ArrayData::Make(type, rows.rows, std::move(buffers)));
}

LeafRows PickRows(const File& file, const RowGroup& group, int leaf, std::span<const int64_t> positions) {
  ChunkReader reader(file, group, leaf);
  std::vector<int32_t> rows;
  for (const int64_t position : positions) rows.push_back(static_cast<int32_t>(position - group.first_row));
  const auto fetched = Prefetch(file.input(), reader.RangesOfRows(rows));
  LeafRows picked(file.layout()->leaves()[leaf]);
  for (size_t i = 0; i < reader.pages().size(); ++i) {
    const int64_t first_row = group.first_row + reader.pages()[i].first_row;
    const std::span<const int64_t> wanted = Within(positions, first_row, reader.pages()[i].rows);
    if (wanted.empty()) continue;
    const LeafRows page = reader.DecodeValues(i);
    picked.KeepAlive(page);
    Mark at;
    for (const int64_t position : wanted) {
      at = page.Skip(at, position - first_row - at.row);
      picked.Append(page, at, page.Skip(at, 1));
    }
  }
  return picked;
}

}  // namespace

void VisitStrings(const File& file, const RowGroup& group, std::string_view column, const StringVisitor& visit) {
  Reading(file.name(), [&] {
    const int leaf = file.layout()->FindLeaf(column);
    if (leaf < 0 || !IsStoredAs(file.layout()->leaves()[leaf], *arrow::utf8())) {
      Fail(ErrorKind::kCorrupt, "it has no string column {}", column);
    }
    const auto fetched = Prefetch(file.input(), RangesOf(group, std::array{leaf}));
    ChunkReader reader(file, group, leaf);
    for (size_t i = 0; i < reader.pages().size(); ++i) {
      LeafRows page = reader.DecodeValues(i);
      std::vector<std::string_view>& views = page.values.views();
      int64_t value = std::ssize(views);
      views.resize(page.rows);
      for (int64_t row = page.rows - 1; row >= value; --row) {
        views[row] = page.DefinitionAt(row) == page.leaf->max_definition ? views[--value] : std::string_view();
      }
      visit(group.first_row + reader.pages()[i].first_row, views);
    }
  });
}

ColumnPtr ReadAt(const File& file, const FieldPtr& field, std::span<const int64_t> positions) {
  const int leaf = file.layout()->FindLeaf(field->name());
  const bool by_page =
      leaf >= 0 && !file.has_renamed_columns() && IsStoredAs(file.layout()->leaves()[leaf], *field->type());
  arrow::ArrayVector chunks(file.row_groups().size());
  ParallelFor(chunks.size(), [&](size_t i) {
    const RowGroup& group = file.row_groups()[i];
    const std::span<const int64_t> wanted = Within(positions, group.first_row, group.rows);
    if (wanted.empty()) return;
    if (by_page) {
      chunks[i] = Reading(file.name(), [&] { return ToArray(PickRows(file, group, leaf, wanted), field->type()); });
      return;
    }
    std::vector<int64_t> rows(wanted.begin(), wanted.end());
    for (int64_t& row : rows) row -= group.first_row;
    chunks[i] = Contiguous(*TakeRows(file.Read(i, arrow::schema({field}))->column(0), rows));
  });
  std::erase(chunks, nullptr);
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), field->type());
}

}  // namespace lakedex::pq
