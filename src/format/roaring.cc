// A count, then for each value of the high 32 bits a 32-bit bitmap. That has a container for each value of the next
// 16 bits, which holds the low 16 as a list, bits or runs.
#include "format/roaring.h"

#include <functional>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex {
namespace {

constexpr uint32_t kCookieWithoutRuns = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
constexpr size_t kMaxListSize = 4096;
constexpr size_t kBitsBytes = 8192;
constexpr size_t kContainersWithoutOffsets = 3;

void ReadContainer(ByteReader& in, bool has_runs, size_t size, int64_t base, std::vector<int64_t>& out) {
  const size_t end = out.size() + size;
  if (has_runs) {
    for (int runs = in.LittleEndian<uint16_t>(); runs > 0 && out.size() < end; --runs) {
      const int64_t first = base + in.LittleEndian<uint16_t>();
      const int64_t last = first + in.LittleEndian<uint16_t>();
      for (int64_t position = first; position <= last; ++position) out.push_back(position);
    }
  } else if (size <= kMaxListSize) {
    while (out.size() < end) out.push_back(base + in.LittleEndian<uint16_t>());
  } else {
    for (int64_t first = base; first < base + (1 << 16); first += 64) {
      for (auto word = in.LittleEndian<uint64_t>(); word != 0; word &= word - 1) {
        out.push_back(first + std::countr_zero(word));
      }
    }
  }
  if (out.size() != end) Fail(ErrorKind::kCorrupt, "a bitmap of row positions is damaged");
}

void ReadBitmap(ByteReader& in, int64_t high_bits, size_t most, std::vector<int64_t>& out) {
  const auto cookie = in.LittleEndian<uint32_t>();
  const bool has_runs = (cookie & 0xffff) == kCookieWithRuns;
  if (!has_runs && cookie != kCookieWithoutRuns) {
    Fail(ErrorKind::kCorrupt, "a bitmap of row positions is damaged");
  }
  const size_t containers = has_runs ? (cookie >> 16) + 1 : in.LittleEndian<uint32_t>();
  const std::string_view run_flags = in.Take(has_runs ? (containers + 7) / 8 : 0);
  ByteReader descriptions(in.Take(containers * sizeof(uint32_t)));
  if (!has_runs || containers > kContainersWithoutOffsets) in.Take(containers * sizeof(uint32_t));
  for (size_t i = 0; i < containers && out.size() <= most; ++i) {
    const int64_t base = high_bits | (int64_t{descriptions.LittleEndian<uint16_t>()} << 16);
    const size_t size = descriptions.LittleEndian<uint16_t>() + 1;
    ReadContainer(in, has_runs && ((run_flags[i / 8] >> (i % 8)) & 1) != 0, size, base, out);
  }
}

/// Cuts ascending positions where anything above their low `bits` changes.
std::vector<std::span<const int64_t>> CutAbove(std::span<const int64_t> positions, int bits) {
  std::vector<std::span<const int64_t>> pieces;
  while (!positions.empty()) {
    const size_t size =
        std::ranges::upper_bound(positions, positions[0] | ((int64_t{1} << bits) - 1)) - positions.begin();
    pieces.push_back(positions.first(size));
    positions = positions.subspan(size);
  }
  return pieces;
}

void WriteBitmap(std::span<const int64_t> positions, std::string& out) {
  const auto containers = CutAbove(positions, 16);
  PutLittleEndian(out, kCookieWithoutRuns);
  PutLittleEndian(out, static_cast<uint32_t>(containers.size()));
  std::string offsets;
  std::string content;
  for (const auto container : containers) {
    PutLittleEndian(out, static_cast<uint16_t>(container[0] >> 16));
    PutLittleEndian(out, static_cast<uint16_t>(container.size() - 1));
    PutLittleEndian(offsets, static_cast<uint32_t>(((containers.size() + 1) * 2 * sizeof(uint32_t)) + content.size()));
    if (container.size() <= kMaxListSize) {
      for (const int64_t position : container) PutLittleEndian(content, static_cast<uint16_t>(position));
      continue;
    }
    std::array<uint8_t, kBitsBytes> bits{};
    for (const int64_t position : container) bits[(position & 0xffff) / 8] |= 1 << (position % 8);
    content += BytesOf(bits);
  }
  out += offsets + content;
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
    if (high_bits >= INT32_MAX) Fail(ErrorKind::kCorrupt, "a bitmap of row positions is damaged");
    ReadBitmap(in, high_bits << 32, most, positions);
  }
  if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end()) {
    Fail(ErrorKind::kCorrupt, "a bitmap of row positions is out of order");
  }
  return positions;
}

std::string ToRoaring(std::span<const int64_t> positions) {
  const auto bitmaps = CutAbove(positions, 32);
  std::string bytes;
  PutLittleEndian(bytes, uint64_t{bitmaps.size()});
  for (const auto bitmap : bitmaps) {
    PutLittleEndian(bytes, static_cast<uint32_t>(bitmap[0] >> 32));
    WriteBitmap(bitmap, bytes);
  }
  return bytes;
}

}  // namespace lakedex
