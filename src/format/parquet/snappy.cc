// A block is its length as a varint, then elements. The two low bits of an element's first byte, its tag, say whether
// it is literal bytes, or a copy of earlier output whose distance takes one, two or four more bytes.
#include "format/parquet/snappy.h"

#include <array>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex::pq {
namespace {

/// Most elements are shorter, and moving this many bytes regardless is quicker than moving just enough.
constexpr ptrdiff_t kMoveBytes = 16;

struct alignas(8) Tag {
  uint8_t length = 0;  ///< Of a literal, above 60 it tells how many bytes hold the length.
  uint16_t distance_high = 0;
  uint16_t distance_mask = 0;  ///< For the two bytes after the tag.
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags;
  for (int byte = 0; byte < 256; ++byte) {
    const auto length = static_cast<uint8_t>(byte / 4 + 1);
    const Tag near = {static_cast<uint8_t>(4 + byte / 4 % 8), static_cast<uint16_t>(byte / 32 * 256), 0xff};
    tags[byte] = std::array{Tag{length}, near, Tag{length, 0, 0xffff}, Tag{length}}[byte % 4];
  }
  return tags;
}();

void Move(char* to, const char* from) {
  const auto bytes = Load<std::array<char, kMoveBytes>>(from);
  std::memcpy(to, bytes.data(), kMoveBytes);
}

[[noreturn]] void FailDamaged() { Fail(ErrorKind::kCorrupt, "a page is not the Snappy data that it claims to be"); }

class Decoder {
 public:
  Decoder(std::string_view elements, std::span<char> out)
      : in_(elements.data()),
        in_end_(in_ + elements.size()),
        out_(out.data()),
        out_begin_(out_),
        out_end_(out_ + out.size()) {}

  void Run() {
    for (DecodeShort(); in_ != in_end_; DecodeShort()) DecodeAny();
    if (out_ != out_end_) FailDamaged();
  }

 private:
  /// Stops before an element that one Move() cannot do, and near either end.
  void DecodeShort() {
    if (in_end_ - in_ <= kMoveBytes || out_end_ - out_ < kMoveBytes) return;
    // Locals, since any write through a char pointer might change a member.
    const char* in = in_;
    char* out = out_;
    const char* const last_in = in_end_ - kMoveBytes - 1;
    const char* const last_out = out_end_ - kMoveBytes;
    const char* const out_begin = out_begin_;
    while (in <= last_in && out <= last_out) {
      const size_t byte = static_cast<uint8_t>(*in);
      const size_t kind = byte % 4;
      if (kind == 0) {
        const size_t length = byte / 4 + 1;
        if (length > kMoveBytes) break;
        Move(out, in + 1);
        in += length + 1;
        out += length;
        continue;
      }
      const Tag& tag = kTags[byte];
      const ptrdiff_t distance = tag.distance_high + (Load<uint16_t>(in + 1) & tag.distance_mask);
      if (kind == 3 || tag.length > kMoveBytes || distance < tag.length || distance > out - out_begin) break;
      Move(out, out - distance);
      in += kind + 1;
      out += tag.length;
    }
    in_ = in;
    out_ = out;
  }

  void DecodeAny() {
    constexpr int kLongestInTag = 60;
    const auto byte = static_cast<uint8_t>(*in_++);
    const Tag tag = kTags[byte];
    if (const int kind = byte % 4; kind != 0)
      return Copy(tag.distance_high + TakeNumber(kind == 3 ? 4 : kind), tag.length);
    const ptrdiff_t length = tag.length <= kLongestInTag ? tag.length : TakeNumber(tag.length - kLongestInTag) + 1;
    if (length > in_end_ - in_ || length > out_end_ - out_) FailDamaged();
    std::memcpy(out_, in_, length);
    in_ += length;
    out_ += length;
  }

  ptrdiff_t TakeNumber(int bytes) {
    if (bytes > in_end_ - in_) FailDamaged();
    ptrdiff_t number = 0;
    for (int i = 0; i < bytes; ++i) number |= ptrdiff_t{static_cast<uint8_t>(*in_++)} << (8 * i);
    return number;
  }

  /// A copy that overlaps its own output repeats a pattern, which doubles with each step.
  void Copy(ptrdiff_t distance, ptrdiff_t length) {
    if (distance == 0 || distance > out_ - out_begin_ || length > out_end_ - out_) FailDamaged();
    char* out = out_;
    out_ += length;
    const char* const end = out_;
    if (out_end_ - end < kMoveBytes) {
      for (; out != end; ++out) *out = out[-distance];
      return;
    }
    for (; distance < kMoveBytes && out < end; distance *= 2) {
      Move(out, out - distance);
      out += distance;
    }
    for (; out < end; out += kMoveBytes) Move(out, out - distance);
  }

  const char* in_;
  const char* in_end_;
  char* out_;
  const char* out_begin_;
  const char* out_end_;
};

}  // namespace

void DecompressSnappy(std::string_view stored, std::span<char> out) {
  ByteReader in(stored);
  if (in.Varint() != out.size()) FailDamaged();
  Decoder(in.rest(), out).Run();
}

}  // namespace lakedex::pq
