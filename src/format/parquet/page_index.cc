#include "format/parquet/page_index.h"

#include <arrow/buffer.h>

#include "base/errors.h"
#include "format/parquet/spec.h"

namespace lakedex::pq {
namespace {

/// Null if the chunk has none.
BufferPtr ReadIndexBytes(const File& file, const thrift::Value& chunk, int16_t at_field, int16_t bytes_field) {
  if (chunk.NumberOr(at_field, 0) <= 0 || chunk.NumberOr(bytes_field, 0) <= 0) return nullptr;
  return ReadRange(file.input(), chunk[at_field].number(), chunk[bytes_field].number());
}

}  // namespace

std::optional<thrift::Value> ReadPageIndex(const File& file, const thrift::Value& chunk, int16_t at_field,
                                           int16_t bytes_field) {
  const BufferPtr bytes = ReadIndexBytes(file, chunk, at_field, bytes_field);
  if (!bytes) return std::nullopt;
  ByteReader in{std::string_view(*bytes)};
  return thrift::Value::Parse(in);
}

std::vector<PagePlace> ReadPagePlaces(const File& file, const RowGroup& group, int leaf) {
  if (group.rows == 0) return {};
  const BufferPtr bytes = ReadIndexBytes(file, group.chunks[leaf], chunk::kOffsetIndexAt, chunk::kOffsetIndexBytes);
  if (!bytes) return {};
  const auto mismatch = [] { Fail(ErrorKind::kCorrupt, "an offset index does not match its row group"); };
  std::vector<PagePlace> pages;
  ByteReader in{std::string_view(*bytes)};
  thrift::Value::ParseEachItem(in, offset_index::kPages, [&](const thrift::Value& location) {
    const int64_t first_row = location[page_location::kFirstRow].number();
    if (pages.empty() ? first_row != 0 : first_row < pages.back().first_row || first_row > group.rows) mismatch();
    if (!pages.empty()) pages.back().rows = first_row - pages.back().first_row;
    pages.push_back({first_row,
                     group.rows - first_row,
                     {location[page_location::kOffset].number(), location[page_location::kBytes].number()}});
  });
  if (pages.empty()) mismatch();
  return pages;
}

}  // namespace lakedex::pq
