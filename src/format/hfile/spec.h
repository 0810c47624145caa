#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

/// HFile version 3, as Hudi's metadata table uses it: values under unique keys, in unsigned byte order.
///   data blocks | meta blocks | root of the data index | meta index | file info | trailer
/// Fixed-width numbers are big-endian.
namespace lakedex::hfile {

using FileInfo = std::map<std::string, std::string, std::less<>>;

namespace magic {
inline constexpr std::string_view kData = "DATABLK*", kMeta = "METABLKc", kRootIndex = "IDXROOT2",
                                  kInnerIndex = "IDXINTE2", kLeafIndex = "IDXLEAF2", kFileInfo = "FILEINF2",
                                  kTrailer = "TRABLK\"$", kProtobuf = "PBUF";
}

/// Field numbers of the trailer's protobuf message.
namespace trailer {
inline constexpr int kFileInfoOffset = 1, kRootIndexOffset = 2, kIndexBytes = 3, kRawBytes = 4, kRootEntries = 5,
                     kMetaEntries = 6, kCells = 7, kIndexLevels = 8, kFirstBlockOffset = 9, kLastBlockOffset = 10,
                     kComparator = 11, kCodec = 12;
}

enum class Codec : uint8_t { kGzip = 1, kNone = 2 };

inline constexpr int kVersion = 3;
inline constexpr int64_t kTrailerBytes = 4096;
inline constexpr int64_t kBlockHeaderBytes = 33;
inline constexpr size_t kMaxKeyBytes = INT16_MAX;

/// A paged meta block can be read a page at a time although it is gzip: each page is a stored deflate block.
inline constexpr int64_t kPageBytes = 4096;
inline constexpr std::string_view kGzipHeader = {"\x1f\x8b\x08\0\0\0\0\0\0\xff", 10};
inline constexpr int64_t kStoredHeaderBytes = 5;

struct IndexEntry {
  std::string key;  ///< No key in the block is lower, and every key before the block is.
  int64_t offset = 0;
  int64_t size_bytes = 0;
};

}  // namespace lakedex::hfile
