#pragma once

#include <span>
#include <string>
#include <string_view>

/// Gzip of whole buffers, which libdeflate does about twice as fast as zlib.
namespace lakedex {

inline constexpr int kFastestGzip = 1;

std::string Gzip(std::string_view raw, int level = kFastestGzip);

/// Throws kCorrupt unless the members in `stored` fill `raw` exactly.
void Gunzip(std::string_view stored, std::span<char> raw);

}  // namespace lakedex
