#include "format/hadoop/codec.h"

#include <arrow/buffer_builder.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex::hadoop {
namespace {

struct Known {
  std::string_view java_class;
  std::string_view extension;
  arrow::Compression::type type;
};

/// Arrow's gzip reads zlib's framing too.
constexpr std::array<Known, 7> kKnown = {{{".DefaultCodec", ".deflate", arrow::Compression::GZIP},
                                          {".DeflateCodec", ".deflate", arrow::Compression::GZIP},
                                          {".GzipCodec", ".gz", arrow::Compression::GZIP},
                                          {".BZip2Codec", ".bz2", arrow::Compression::BZ2},
                                          {".ZStandardCodec", ".zst", arrow::Compression::ZSTD},
                                          {".SnappyCodec", ".snappy", arrow::Compression::SNAPPY},
                                          {".Lz4Codec", ".lz4", arrow::Compression::LZ4}}};

/// Text compresses about tenfold, and runs of one value a thousandfold.
constexpr int64_t kMaxRatio = 2000;

void ReadStream(arrow::util::Codec& codec, std::string_view stored, arrow::BufferBuilder& out) {
  const auto input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(stored));
  const auto stream = Unwrap(arrow::io::CompressedInputStream::Make(&codec, input));
  const int64_t step = std::clamp<int64_t>(4 * std::ssize(stored), 256, 1 << 20);
  for (int64_t count = 1; count > 0; out.UnsafeAdvance(count)) {
    if (out.length() > std::max<int64_t>(kMaxRatio * std::ssize(stored), 64 << 20))
      Fail(ErrorKind::kCorrupt, "it expands over {}-fold", kMaxRatio);
    Check(out.Reserve(step));
    count = Unwrap(stream->Read(step, out.mutable_data() + out.length()), ErrorKind::kCorrupt);
  }
}

/// Blocks, each its plain length and then sized pieces that add up to that.
void ReadBlocks(arrow::util::Codec& codec, std::string_view stored, arrow::BufferBuilder& out) {
  for (ByteReader in(stored); !in.done();) {
    int64_t left = in.BigEndian<uint32_t>();
    if (left > kMaxRatio * std::ssize(in.rest())) Fail(ErrorKind::kCorrupt, "a block claims {} bytes", left);
    Check(out.Reserve(left));
    while (left > 0) {
      const arrow::Buffer piece(in.Take(in.BigEndian<uint32_t>()));
      const int64_t count = Unwrap(
          codec.Decompress(piece.size(), piece.data(), left, out.mutable_data() + out.length()), ErrorKind::kCorrupt);
      out.UnsafeAdvance(count);
      left -= count;
    }
  }
}

}  // namespace

Codec Codec::OfClass(std::string_view java_class) {
  for (size_t i = 0; i < kKnown.size(); ++i) {
    if (java_class.ends_with(kKnown[i].java_class)) return Codec(i);
  }
  Fail(ErrorKind::kUnsupported,
       "it is compressed by {:.200}, and lakedex reads Hadoop's Default, Gzip, BZip2, ZStandard, Snappy and Lz4 codecs",
       java_class);
}

std::optional<Codec> Codec::OfFile(std::string_view name) {
  if (name.ends_with(".lzo") || name.ends_with(".lzo_deflate")) return OfClass("LZO");
  for (size_t i = 0; i < kKnown.size(); ++i) {
    if (name.ends_with(kKnown[i].extension)) return Codec(i);
  }
  return std::nullopt;
}

BufferPtr Codec::Decompress(std::string_view stored) const {
  const arrow::Compression::type type = kKnown[index_].type;
  const bool has_blocks = type == arrow::Compression::SNAPPY || type == arrow::Compression::LZ4;
  arrow::BufferBuilder out;
  (has_blocks ? ReadBlocks : ReadStream)(*Unwrap(arrow::util::Codec::Create(type)), stored, out);
  return Unwrap(out.Finish(/*shrink_to_fit=*/false));
}

}  // namespace lakedex::hadoop
