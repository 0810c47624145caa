#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace lakedex {

/// Java's String.hashCode of UTF-8 text, which runs over its UTF-16 units.
inline uint32_t JavaStringHash(std::string_view text) {
  uint32_t hash = 0;
  uint8_t seen = 0;
  for (const char c : text) {
    hash = 31 * hash + static_cast<uint8_t>(c);
    seen |= static_cast<uint8_t>(c);
  }
  if (seen < 0x80) return hash;
  hash = 0;
  for (const char16_t unit : ToUtf16(text)) hash = 31 * hash + unit;
  return hash;
}

}  // namespace lakedex
