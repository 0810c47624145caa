#pragma once

#include <cstdint>
#include <string_view>

/// The numbers that the Parquet format gives to its constants and to the metadata fields that we use.
namespace lakedex::pq {

inline constexpr std::string_view kMagic = "PAR1";

enum class Codec : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };
enum class PageType : uint8_t { kData = 0, kDictionary = 2, kDataV2 = 3 };
enum class Encoding : uint8_t { kPlain = 0, kPlainDictionary = 2, kRle = 3, kRleDictionary = 8 };

inline bool UsesDictionary(Encoding encoding) {
  return encoding == Encoding::kPlainDictionary || encoding == Encoding::kRleDictionary;
}

namespace footer {
inline constexpr int16_t kSchema = 2, kRows = 3, kRowGroups = 4, kKeyValues = 5, kCreatedBy = 6, kColumnOrders = 7,
                         kEncryption = 8;
}
namespace schema_element {
inline constexpr int16_t kType = 1, kLength = 2, kChildren = 5;
}
namespace bloom_header {
inline constexpr int16_t kBytes = 1;
}
namespace column_order {
inline constexpr int16_t kByType = 1;
}
namespace key_value {
inline constexpr int16_t kKey = 1, kValue = 2;
}
namespace row_group {
inline constexpr int16_t kChunks = 1, kRawBytes = 2, kRows = 3, kOffset = 5, kStoredBytes = 6;
}
namespace chunk {
inline constexpr int16_t kOtherFile = 1, kOffset = 2, kMeta = 3, kOffsetIndexAt = 4, kOffsetIndexBytes = 5,
                         kColumnIndexAt = 6, kColumnIndexBytes = 7;
}
namespace chunk_meta {
inline constexpr int16_t kType = 1, kEncodings = 2, kPath = 3, kCodec = 4, kLevels = 5, kRawBytes = 6, kStoredBytes = 7,
                         kDataAt = 9, kIndexPageAt = 10, kDictionaryAt = 11, kStatistics = 12, kEncodingCounts = 13,
                         kBloomAt = 14, kBloomBytes = 15;
}
namespace encoding_count {
inline constexpr int16_t kPageType = 1, kEncoding = 2, kPages = 3;
}
namespace statistics {
inline constexpr int16_t kNulls = 3, kMax = 5, kMin = 6, kMaxIsExact = 7, kMinIsExact = 8;
}
namespace page_header {
inline constexpr int16_t kType = 1, kRawBytes = 2, kStoredBytes = 3, kChecksum = 4, kData = 5, kDictionary = 7,
                         kDataV2 = 8;
}
/// A dictionary page's header has the first two as well, and that of a version 2 page the first.
namespace data_header {
inline constexpr int16_t kCount = 1, kEncoding = 2, kDefinitionEncoding = 3, kRepetitionEncoding = 4;
}
namespace data_header_v2 {
inline constexpr int16_t kEncoding = 4, kDefinitionBytes = 5, kRepetitionBytes = 6, kIsCompressed = 7;
}
namespace offset_index {
inline constexpr int16_t kPages = 1;
}
namespace page_location {
inline constexpr int16_t kOffset = 1, kBytes = 2, kFirstRow = 3;
}
namespace column_index {
inline constexpr int16_t kAllNull = 1, kMins = 2, kMaxes = 3, kBoundaryOrder = 4, kNulls = 5;
inline constexpr int kUnordered = 0, kAscending = 1, kDescending = 2;
}  // namespace column_index

}  // namespace lakedex::pq
