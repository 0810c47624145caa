#pragma once

#include <string>
#include <string_view>

#include "lakedex/error.h"

namespace lakedex {

bool IsUtf8(std::string_view bytes);
/// Bytes that are not UTF-8 become U+FFFD, as they do in Java.
std::string MendUtf8(std::string_view bytes);

/// Java's view of the mended text.
std::u16string ToUtf16(std::string_view text);
/// Throws `kind` for half of a surrogate pair.
std::string ToUtf8(std::u16string_view text, ErrorKind kind = ErrorKind::kCorrupt);
/// Compares UTF-8 as Java compares strings: U+E000 to U+FFFF sort after the characters beyond them.
bool LessInUtf16(std::string_view left, std::string_view right);

}  // namespace lakedex
