#pragma once

#include <string>

#include "format/text/unpack.h"

namespace lakedex {

/// Valid UTF-8, without a byte order mark. An empty `encoding` is UTF-8, or what such a mark says; any other is
/// iconv's.
ByteSource ToUtf8Text(ByteSource bytes, std::string encoding);

inline constexpr const char* kEncodingOption = "lakedex.input.encoding";

}  // namespace lakedex
