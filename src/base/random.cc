#include "base/random.h"

#include <unistd.h>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex {

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) Fail(ErrorKind::kIo, "the system gave no random bytes");
  return bytes;
}

uint32_t Random31Bits() { return Load<uint32_t>(RandomBytes(sizeof(uint32_t)).data()) >> 1; }

std::string FormatUuid(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text.push_back('-');
    text.push_back("0123456789abcdef"[bytes[i] >> 4 & 0xf]);
    text.push_back("0123456789abcdef"[bytes[i] & 0xf]);
  }
  return text;
}

std::string MakeUuid(std::string bytes, int version) {
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | version << 4);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return FormatUuid(bytes);
}

std::string RandomUuid() { return MakeUuid(RandomBytes(16), 4); }

}  // namespace lakedex
