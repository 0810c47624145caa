#pragma once

#include <string>
#include <string_view>

/// Cryptographic hashes as raw bytes. They come from OpenSSL's libcrypto, which is loaded on first use.
namespace lakedex {

std::string Md5(std::string_view message);
std::string Sha256(std::string_view message);
std::string HmacSha256(std::string_view key, std::string_view message);

}  // namespace lakedex
