#include "format/parquet/rle.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex::pq {
namespace {

constexpr size_t kGroup = 8;  // Values are packed eight at a time.

size_t BytesFor(int bit_width) { return (bit_width + 7) / 8; }

uint32_t ReadRunValue(ByteReader& in, int bit_width) {
  uint32_t value = 0;
  std::memcpy(&value, in.Take(BytesFor(bit_width)).data(), BytesFor(bit_width));
  return value;
}

template <typename T>
void Pack(std::span<const T> values, int bit_width, std::string& out) {
  if (values.empty()) return;
  const size_t groups = (values.size() + kGroup - 1) / kGroup;
  PutVarint(out, groups << 1 | 1);
  const size_t start = out.size();
  const size_t end = start + groups * bit_width;
  out.resize(end + sizeof(uint64_t));
  char* next = &out[start];
  uint64_t pending = 0;
  unsigned pending_bits = 0;
  for (const T value : values) {
    pending |= static_cast<uint64_t>(value) << pending_bits;
    pending_bits += bit_width;
    std::memcpy(next, &pending, sizeof(pending));
    next += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
  }
  out.resize(end);
}

template <typename T>
void Unpack(std::string_view bytes, int bit_width, std::span<T> values) {
  if (bytes.size() * 8 < values.size() * bit_width) Fail(ErrorKind::kCorrupt, "a page holds too few values");
  const uint64_t mask = (uint64_t{1} << bit_width) - 1;
  size_t bit = 0;
  for (T& value : values) {
    uint64_t word = 0;
    if (bit / 8 + sizeof(word) <= bytes.size()) [[likely]] {
      word = Load<uint64_t>(bytes.data() + bit / 8);
    } else {
      std::memcpy(&word, bytes.data() + bit / 8, bytes.size() - bit / 8);
    }
    value = static_cast<T>(word >> bit % 8 & mask);
    bit += bit_width;
  }
}

}  // namespace

void EncodeRun(uint32_t value, int64_t count, int bit_width, std::string& out) {
  PutVarint(out, count << 1);
  out.append(BytesOf(value).substr(0, BytesFor(bit_width)));
}

template <typename T>
void EncodeRle(std::span<const T> values, int bit_width, std::string& out) {
  size_t packed_from = 0;
  for (size_t at = 0; at < values.size();) {
    size_t end = at + 1;
    const bool may_be_run = values[at] == values[std::min(at + kGroup, values.size()) - 1];
    while (may_be_run && end < values.size() && values[end] == values[at]) ++end;
    if (end - at < kGroup && end < values.size()) {
      at += kGroup;
      continue;
    }
    Pack(values.subspan(packed_from, at - packed_from), bit_width, out);
    EncodeRun(values[at], static_cast<int64_t>(end - at), bit_width, out);
    packed_from = at = end;
  }
  Pack(values.subspan(packed_from), bit_width, out);
}

template <typename T>
void DecodeRle(std::string_view bytes, int bit_width, std::span<T> values) {
  if (bit_width > 32) Fail(ErrorKind::kCorrupt, "a page claims {} bits a value", bit_width);
  ByteReader in(bytes);
  while (!values.empty()) {
    const uint64_t header = in.Varint();
    const uint64_t length = std::min<uint64_t>(header >> 1, INT32_MAX);
    const bool is_packed = (header & 1) != 0;
    const std::span<T> part = values.first(std::min(is_packed ? length * kGroup : length, values.size()));
    if (is_packed) {
      Unpack(in.Take(std::min(length * bit_width, in.rest().size())), bit_width, part);  // Padding may be left out.
    } else {
      std::ranges::fill(part, static_cast<T>(ReadRunValue(in, bit_width)));
    }
    values = values.subspan(part.size());
  }
}

bool IsRunOf(std::string_view bytes, int bit_width, uint32_t value, int64_t count) {
  if (bytes.empty()) return false;
  ByteReader in(bytes);
  const uint64_t header = in.Varint();
  return (header & 1) == 0 && std::cmp_greater_equal(header >> 1, count) && ReadRunValue(in, bit_width) == value;
}

template void EncodeRle(std::span<const int16_t>, int, std::string&);
template void EncodeRle(std::span<const int32_t>, int, std::string&);
template void DecodeRle(std::string_view, int, std::span<int16_t>);
template void DecodeRle(std::string_view, int, std::span<int32_t>);

}  // namespace lakedex::pq
