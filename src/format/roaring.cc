// A count, and then for each value of the high 32 bits that value and a 32-bit bitmap, which is CRoaring's to code.
#include "format/roaring.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex {
namespace {

struct FreeBitmap {
  void operator()(roaring_bitmap_t* bitmap) const { roaring_bitmap_free(bitmap); }
};
using Bitmap = std::unique_ptr<roaring_bitmap_t, FreeBitmap>;

[[noreturn]] void FailDamaged() { Fail(ErrorKind::kCorrupt, "a bitmap of row positions is damaged"); }

void ReadBitmap(ByteReader& in, int64_t high_bits, int64_t most, std::vector<int64_t>& out) {
  const std::string_view bytes = in.Take(roaring_bitmap_portable_deserialize_size(in.rest().data(), in.rest().size()));
  const Bitmap bitmap(bytes.empty() ? nullptr : roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  if (!bitmap) FailDamaged();
  // Unlike a copy into an array, this does not rely on the counts that the bitmap states.
  auto add = [&](uint32_t low_bits) {
    out.push_back(high_bits | low_bits);
    return std::ssize(out) <= most;
  };
  roaring_iterate(
      bitmap.get(), [](uint32_t value, void* adder) { return (*static_cast<decltype(add)*>(adder))(value); }, &add);
}

void WriteBitmap(std::span<const int64_t> positions, std::string& out) {
  const std::vector<uint32_t> low_bits(positions.begin(), positions.end());
  const Bitmap bitmap(roaring_bitmap_of_ptr(low_bits.size(), low_bits.data()));
  roaring_bitmap_run_optimize(bitmap.get());
  const size_t start = out.size();
  out.resize(start + roaring_bitmap_portable_size_in_bytes(bitmap.get()));
  roaring_bitmap_portable_serialize(bitmap.get(), &out[start]);
}

}  // namespace

std::vector<int64_t> ParseRoaring(std::string_view bytes, int64_t most) {
  constexpr int64_t kMaxPositions = 1 << 28;
  if (most > kMaxPositions)
    Fail(ErrorKind::kUnsupported, "a bitmap is to hold {} row positions, and may have up to {}", most, kMaxPositions);
  most = std::max<int64_t>(most, 0);
  std::vector<int64_t> positions;
  ByteReader in(bytes);
  for (auto bitmaps = in.LittleEndian<uint64_t>(); bitmaps > 0 && std::ssize(positions) <= most; --bitmaps) {
    const int64_t high_bits = in.LittleEndian<uint32_t>();
    if (high_bits >= INT32_MAX) FailDamaged();
    ReadBitmap(in, high_bits << 32, most, positions);
  }
  if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end()) {
    Fail(ErrorKind::kCorrupt, "a bitmap of row positions is out of order");
  }
  return positions;
}

std::string ToRoaring(std::span<const int64_t> positions) {
  std::string bitmaps;
  uint64_t count = 0;
  for (; !positions.empty(); ++count) {
    const size_t size = std::ranges::upper_bound(positions, positions[0] | UINT32_MAX) - positions.begin();
    PutLittleEndian(bitmaps, static_cast<uint32_t>(positions[0] >> 32));
    WriteBitmap(positions.first(size), bitmaps);
    positions = positions.subspan(size);
  }
  return std::string(BytesOf(count)) + bitmaps;
}

}  // namespace lakedex
