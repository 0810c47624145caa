#include "base/unicode.h"

#include <utf8.h>

#include <algorithm>

#include "base/errors.h"

namespace lakedex {

bool IsUtf8(std::string_view bytes) { return utf8::is_valid(bytes); }

std::string MendUtf8(std::string_view bytes) { return utf8::replace_invalid(bytes); }

std::u16string ToUtf16(std::string_view text) { return utf8::utf8to16(MendUtf8(text)); }

std::string ToUtf8(std::u16string_view text, ErrorKind kind) {
  try {
    return utf8::utf16to8(text);
  } catch (const utf8::invalid_utf16& error) {
    Fail(kind, "text has \\u{:04x}, which is only half of a character", error.utf16_word());
  }
}

bool LessInUtf16(std::string_view left, std::string_view right) {
  const auto [l, r] = std::ranges::mismatch(left, right);
  if (r == right.end()) return false;
  if (l == left.end()) return true;
  const auto rank = [](char c) {
    const int byte = static_cast<uint8_t>(c);
    return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
  };
  return rank(*l) < rank(*r);
}

}  // namespace lakedex
