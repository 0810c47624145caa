#include "format/parquet/compression.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>

#include <array>

#include "base/errors.h"
#include "base/gzip.h"
#include "format/parquet/snappy.h"

namespace lakedex::pq {
namespace {

/// No stream of that codec expands further, but for Brotli, which has the limit of Zstandard here.
int64_t BestRatio(Codec codec) {
  if (codec == Codec::kSnappy) return 32;
  return codec == Codec::kGzip || codec == Codec::kLz4 ? 1032 : 1 << 17;
}

}  // namespace

std::optional<Codec> FindCodec(std::string_view name) {
  if (name == "none" || name == "uncompressed") return Codec::kNone;
  if (name == "snappy") return Codec::kSnappy;
  if (name == "gzip") return Codec::kGzip;
  if (name == "zstd") return Codec::kZstd;
  if (name == "lz4_raw") return Codec::kLz4;
  return std::nullopt;
}

Compression::Compression(Codec codec, bool is_hasty) : codec_(codec), gzip_level_(is_hasty ? kFastestGzip : 6) {
  using Arrow = arrow::Compression;
  static constexpr std::array kArrowCodecs = {Arrow::UNCOMPRESSED, Arrow::SNAPPY,     Arrow::GZIP, Arrow::LZO,
                                              Arrow::BROTLI,       Arrow::LZ4_HADOOP, Arrow::ZSTD, Arrow::LZ4};
  const auto number = static_cast<size_t>(codec);
  if (number >= kArrowCodecs.size()) Fail(ErrorKind::kUnsupported, "it uses the unknown compression codec {}", number);
  if (codec != Codec::kGzip)
    implementation_ = Unwrap(arrow::util::Codec::Create(kArrowCodecs[number]), ErrorKind::kUnsupported);
}

std::string_view Compression::Compress(std::string_view raw) {
  if (codec_ == Codec::kNone) return raw;
  if (codec_ == Codec::kGzip) return gzipped_ = Gzip(raw, gzip_level_);
  const auto* bytes = reinterpret_cast<const uint8_t*>(raw.data());
  const int64_t room = implementation_->MaxCompressedLen(std::ssize(raw), bytes);
  if (!scratch_ || scratch_->size() < room) scratch_ = Unwrap(arrow::AllocateBuffer(room));
  const int64_t size = Unwrap(implementation_->Compress(std::ssize(raw), bytes, room, scratch_->mutable_data()));
  return std::string_view(*scratch_).substr(0, size);
}

BufferPtr Compression::Decompress(const BufferPtr& stored, int64_t raw_bytes) {
  if (codec_ == Codec::kNone) return stored;
  if (raw_bytes < 0 || raw_bytes > INT32_MAX || raw_bytes > stored->size() * BestRatio(codec_))
    Fail(ErrorKind::kCorrupt, "a page of {} bytes claims to hold {}", stored->size(), raw_bytes);
  BufferPtr raw = Unwrap(arrow::AllocateBuffer(raw_bytes));
  if (raw_bytes == 0) return raw;
  if (codec_ == Codec::kSnappy || codec_ == Codec::kGzip) {
    (codec_ == Codec::kGzip ? Gunzip : DecompressSnappy)(std::string_view(*stored), raw->mutable_span_as<char>());
    return raw;
  }
  const auto size = implementation_->Decompress(stored->size(), stored->data(), raw_bytes, raw->mutable_data());
  if (Unwrap(size, ErrorKind::kCorrupt) != raw_bytes)
    Fail(ErrorKind::kCorrupt, "a page is not the size that it claims");
  return raw;
}

}  // namespace lakedex::pq
