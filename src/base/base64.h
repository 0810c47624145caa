#pragma once

#include <string>
#include <string_view>

/// Standard base64, by OpenSSL. Each Hudi base file has megabytes of it, on which Arrow's takes five times as long.
namespace lakedex {

std::string ToBase64(std::string_view bytes);
/// The padding may be missing.
std::string FromBase64(std::string_view text);

}  // namespace lakedex
