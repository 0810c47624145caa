#pragma once

#include <string>
#include <string_view>

/// Standard, padded base64. Arrow's works a character at a time, and each base file has megabytes of it.
namespace lakedex {

std::string ToBase64(std::string_view bytes);
std::string FromBase64(std::string_view text);

}  // namespace lakedex
