#pragma once

#include <string>
#include <string_view>

namespace lakedex {

/// The 16 bytes of RFC 1321. Hudi derives some file ids from them, which is too little to link OpenSSL for.
std::string Md5(std::string_view message);

}  // namespace lakedex
