#pragma once

#include <span>
#include <string_view>

namespace lakedex::pq {

/// Decompresses a raw Snappy block, and throws unless it fills `out` exactly.
/// Scans spend most of their time here, and on Parquet's short matches the copy in Arrow takes three times as long.
void DecompressSnappy(std::string_view stored, std::span<char> out);

}  // namespace lakedex::pq
