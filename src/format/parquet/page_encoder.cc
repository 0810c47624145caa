#include <arrow/buffer.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>

#include "base/crc32.h"
#include "base/errors.h"
#include "format/parquet/page.h"
#include "format/parquet/rle.h"

namespace lakedex::pq {
namespace {

using thrift::Value;

/// Empty `levels` stand for `max_level` throughout.
void PutLevels(std::span<const int16_t> levels, int16_t max_level, Mark from, Mark to, std::string& out) {
  if (max_level == 0) return;
  const int bit_width = std::bit_width(static_cast<unsigned>(max_level));
  std::string encoded;
  if (levels.empty()) {
    EncodeRun(max_level, to.level - from.level, bit_width, encoded);
  } else {
    EncodeRle(levels.subspan(from.level, to.level - from.level), bit_width, encoded);
  }
  PutLittleEndian(out, static_cast<uint32_t>(encoded.size()));
  out += encoded;
}

void PutCodes(std::span<const int32_t> codes, std::string& out) {
  uint32_t all_bits = 1;
  for (const int32_t code : codes) all_bits |= code;
  const auto bit_width = static_cast<int>(std::bit_width(all_bits));
  out.push_back(static_cast<char>(bit_width));
  EncodeRle(codes, bit_width, out);
}

/// `levels` followed by the values in the plain encoding.
BufferPtr PlainBody(std::string_view levels, const LeafRows& rows, int64_t begin, int64_t end) {
  const Values& values = rows.values;
  const int64_t size = rows.leaf->is_boolean ? (end - begin + 7) / 8 : values.PlainBytes(begin, end);
  if (size > INT32_MAX / 2) Reject("a row holds over 1 GiB in column '{}'", rows.leaf->path[0]->name());
  BufferPtr body = Unwrap(arrow::AllocateBuffer(std::ssize(levels) + size));
  char* next = std::ranges::copy(levels, body->mutable_data_as<char>()).out;
  if (rows.leaf->is_boolean) {
    std::fill_n(next, size, 0);
    for (int64_t i = 0; i < end - begin; ++i)
      next[i / 8] = static_cast<char>(next[i / 8] | values[begin + i][0] << i % 8);
  } else if (values.width() != 0) {
    std::copy_n(values[begin].data(), size, next);
  } else {
    for (const std::string_view value : std::span(values.views()).subspan(begin, end - begin)) {
      const auto length = static_cast<uint32_t>(value.size());
      std::memcpy(next, &length, sizeof(length));
      next = std::copy_n(value.data(), length, next + sizeof(length));
    }
  }
  return body;
}

Page Frame(PageType type, Encoding encoding, int64_t levels, std::string_view raw, Compression& compression) {
  const std::string_view stored = compression.Compress(raw);
  Value detail;
  detail.Set(data_header::kCount, Value::I32(levels))
      .Set(data_header::kEncoding, Value::I32(static_cast<int>(encoding)));
  if (type == PageType::kData) {
    detail.Set(data_header::kDefinitionEncoding, Value::I32(static_cast<int>(Encoding::kRle)));
    detail.Set(data_header::kRepetitionEncoding, Value::I32(static_cast<int>(Encoding::kRle)));
  }
  std::string header;
  Value()
      .Set(page_header::kType, Value::I32(static_cast<int>(type)))
      .Set(page_header::kRawBytes, Value::I32(std::ssize(raw)))
      .Set(page_header::kStoredBytes, Value::I32(std::ssize(stored)))
      .Set(page_header::kChecksum, Value::I32(static_cast<int32_t>(Crc32(stored))))
      .Set(type == PageType::kData ? page_header::kData : page_header::kDictionary, std::move(detail))
      .AppendTo(header);

  BufferPtr bytes = Unwrap(arrow::AllocateBuffer(std::ssize(header) + std::ssize(stored)));
  std::ranges::copy(stored, std::ranges::copy(header, bytes->mutable_data_as<char>()).out);
  return {std::move(bytes), type, encoding, levels, std::ssize(header) + std::ssize(raw)};
}

}  // namespace

Page EncodeDataPage(const LeafRows& rows, Mark from, Mark to, Encoding encoding, Compression& compression) {
  std::string start;
  PutLevels(rows.repetition, rows.leaf->max_repetition, from, to, start);
  PutLevels(rows.definition, rows.leaf->max_definition, from, to, start);
  const int64_t levels = to.level - from.level;
  if (UsesDictionary(encoding)) {
    PutCodes(rows.values.As<int32_t>().subspan(from.value, to.value - from.value), start);
    return Frame(PageType::kData, encoding, levels, start, compression);
  }
  const BufferPtr body = PlainBody(start, rows, from.value, to.value);
  return Frame(PageType::kData, Encoding::kPlain, levels, std::string_view(*body), compression);
}

Page EncodeDictionaryPage(const LeafRows& entries, Encoding encoding, Compression& compression) {
  const BufferPtr body = PlainBody("", entries, 0, entries.rows);
  return Frame(PageType::kDictionary, encoding, entries.rows, std::string_view(*body), compression);
}

}  // namespace lakedex::pq
