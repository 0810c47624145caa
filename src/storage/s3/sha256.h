#pragma once

#include <string>
#include <string_view>

/// What signing a request needs, which is too little to link OpenSSL for. Both give 32 bytes.
namespace lakedex::s3 {

std::string Sha256(std::string_view message);
std::string HmacSha256(std::string_view key, std::string_view message);

}  // namespace lakedex::s3
