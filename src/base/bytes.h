#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "lakedex/error.h"

namespace lakedex {

static_assert(std::endian::native == std::endian::little, "lakedex reads and writes little-endian values in place");

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

template <typename T>
T SwapBytes(T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

/// Reads stored bytes front to back. Reading past their end throws, so no stored length can lead outside them.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  std::string_view Take(uint64_t count) {
    if (count > rest_.size()) throw Error(ErrorKind::kCorrupt, "the data ends too early");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }

  template <typename T>
  T LittleEndian() {
    return Load<T>(Take(sizeof(T)).data());
  }

  template <typename T>
  T BigEndian() {
    return SwapBytes(LittleEndian<T>());
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw Error(ErrorKind::kCorrupt, "an integer is longer than 64 bits");
  }

  int64_t ZigZag() {
    const uint64_t value = Varint();
    return static_cast<int64_t>((value >> 1) ^ -(value & 1));
  }

 private:
  std::string_view rest_;
};

template <typename T>
void PutLittleEndian(std::string& out, T value) {
  out.append(BytesOf(value));
}

template <typename T>
void PutBigEndian(std::string& out, T value) {
  PutLittleEndian(out, SwapBytes(value));
}

inline void PutVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline uint64_t ToZigZag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

inline void PutZigZag(std::string& out, int64_t value) { PutVarint(out, ToZigZag(value)); }

}  // namespace lakedex
