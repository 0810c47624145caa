#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

/// Hadoop's variable-length integer is one byte from -112 to 127, or else a byte that gives the sign and the length of
/// the big-endian magnitude after it. A Text is such a length and its bytes.
namespace lakedex::hadoop {

inline int64_t ReadVLong(ByteReader& in) {
  const auto first = static_cast<int8_t>(in.Byte());
  if (first >= -112) return first;
  const bool is_negative = first < -120;
  uint64_t magnitude = 0;
  for (const char byte : in.Take((is_negative ? -120 : -112) - first))
    magnitude = magnitude << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(is_negative ? ~magnitude : magnitude);
}

inline void PutVLong(std::string& out, int64_t value) {
  if (value >= -112 && value <= 127) return out.push_back(static_cast<char>(value));
  const auto magnitude = static_cast<uint64_t>(value < 0 ? ~value : value);
  const int length = static_cast<int>(std::bit_width(magnitude) + 7) / 8;
  out.push_back(static_cast<char>((value < 0 ? -120 : -112) - length));
  for (int shift = 8 * (length - 1); shift >= 0; shift -= 8) out.push_back(static_cast<char>(magnitude >> shift));
}

inline std::string_view ReadText(ByteReader& in) { return in.Take(ReadVLong(in)); }

inline void PutText(std::string& out, std::string_view text) {
  PutVLong(out, std::ssize(text));
  out.append(text);
}

}  // namespace lakedex::hadoop
