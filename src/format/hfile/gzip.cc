#include "format/hfile/gzip.h"

#include <arrow/buffer.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/errors.h"
#include "base/gzip.h"
#include "format/hfile/cell_deflate.h"
#include "format/hfile/spec.h"

namespace lakedex::hfile {
namespace {

void PutTrailer(std::string_view raw, std::string& stored) {
  PutLittleEndian(stored, Crc32(raw));
  PutLittleEndian(stored, static_cast<uint32_t>(raw.size()));
}

}  // namespace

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

BufferPtr GunzipBlock(std::string_view stored, int64_t raw_bytes) {
  constexpr int64_t kBestRatio = 1032;
  if (raw_bytes > std::ssize(stored) * kBestRatio)
    Fail(ErrorKind::kCorrupt, "an HFile block claims {} bytes", raw_bytes);
  BufferPtr raw = Unwrap(arrow::AllocateBuffer(raw_bytes));
  Gunzip(stored, raw->mutable_span_as<char>());
  return raw;
}

}  // namespace lakedex::hfile
