#include "format/hfile/gzip.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/errors.h"
#include "format/hfile/cell_deflate.h"
#include "format/hfile/spec.h"

namespace lakedex::hfile {
namespace {

std::unique_ptr<arrow::util::Codec> MakeCodec() {
  constexpr int kFastestLevel = 1;
  return Unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP, kFastestLevel), ErrorKind::kUnsupported);
}

void PutTrailer(std::string_view raw, std::string& stored) {
  PutLittleEndian(stored, Crc32(raw));
  PutLittleEndian(stored, static_cast<uint32_t>(raw.size()));
}

}  // namespace

std::string Gzip(std::string_view raw) {
  const auto codec = MakeCodec();
  const auto* bytes = reinterpret_cast<const uint8_t*>(raw.data());
  std::string stored(codec->MaxCompressedLen(std::ssize(raw), bytes), '\0');
  stored.resize(
      Unwrap(codec->Compress(std::ssize(raw), bytes, std::ssize(stored), reinterpret_cast<uint8_t*>(stored.data()))));
  return stored;
}

std::string GzipCells(std::string_view block) {
  std::string stored(kGzipHeader);
  DeflateCells(block, stored);
  PutTrailer(block, stored);
  stored.shrink_to_fit();
  return stored;
}

std::string GzipPages(std::string_view pages) {
  std::string stored(kGzipHeader);
  stored.reserve(pages.size() + (((pages.size() / kPageBytes) + kStoredHeaderBytes) * kStoredHeaderBytes));
  for (size_t at = 0; at < pages.size(); at += kPageBytes) {
    stored.push_back(at + kPageBytes == pages.size() ? 1 : 0);
    PutLittleEndian(stored, static_cast<uint16_t>(kPageBytes));
    PutLittleEndian(stored, static_cast<uint16_t>(~kPageBytes));
    stored += pages.substr(at, kPageBytes);
  }
  PutTrailer(pages, stored);
  return stored;
}

BufferPtr Gunzip(std::string_view stored, int64_t raw_bytes) {
  constexpr int64_t kBestRatio = 1032;
  if (raw_bytes > std::ssize(stored) * kBestRatio)
    Fail(ErrorKind::kCorrupt, "an HFile block claims {} bytes", raw_bytes);
  BufferPtr raw = Unwrap(arrow::AllocateBuffer(raw_bytes + 1));  // Arrow would not look at a block said to be empty.
  const auto size = MakeCodec()->Decompress(std::ssize(stored), reinterpret_cast<const uint8_t*>(stored.data()),
                                            raw->size(), raw->mutable_data());
  if (Unwrap(size, ErrorKind::kCorrupt) != raw_bytes) {
    Fail(ErrorKind::kCorrupt, "an HFile block is not the size that it claims");
  }
  return arrow::SliceBuffer(raw, 0, raw_bytes);
}

}  // namespace lakedex::hfile
