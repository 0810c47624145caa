#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/unicode.h"

namespace lakedex {

/// Java's String.hashCode of UTF-8 text, which runs over its UTF-16 units.
inline uint32_t JavaStringHash(std::string_view text) {
  uint32_t hash = 0;
  uint32_t seen = 0;
  const auto byte = [&](size_t at) -> uint32_t { return static_cast<uint8_t>(text[at]); };
  size_t at = 0;
  for (; at + 4 <= text.size(); at += 4) {  // Four at a time, or each step would wait for the one before.
    hash = (hash * 31 * 31 * 31 * 31) + (byte(at) * 31 * 31 * 31) + (byte(at + 1) * 31 * 31) + (byte(at + 2) * 31) +
           byte(at + 3);
    seen |= byte(at) | byte(at + 1) | byte(at + 2) | byte(at + 3);
  }
  for (; at < text.size(); ++at) {
    hash = (hash * 31) + byte(at);
    seen |= byte(at);
  }
  if (seen < 0x80) return hash;
  hash = 0;
  for (const char16_t unit : ToUtf16(text)) hash = 31 * hash + unit;
  return hash;
}

/// Which of `shards` a Java program puts the key in by its hash code.
inline size_t ShardOf(std::string_view key, size_t shards) {
  return static_cast<uint32_t>(std::abs(int64_t{static_cast<int32_t>(JavaStringHash(key))})) %
         static_cast<uint32_t>(shards);
}

}  // namespace lakedex
