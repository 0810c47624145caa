#include "base/digest.h"

#include <openssl/evp.h>

#include <array>

#include "base/errors.h"
#include "base/shared_library.h"

namespace lakedex {
namespace {

using DigestBytes = std::array<unsigned char, EVP_MAX_MD_SIZE>;

std::string Digest(const char* algorithm, const char* properties, std::string_view message) {
  static const auto digest = CryptoLibrary().Find<decltype(EVP_Q_digest)>("EVP_Q_digest");
  DigestBytes bytes;
  size_t size = 0;
  if (digest(nullptr, algorithm, properties, message.data(), message.size(), bytes.data(), &size) == 0)
    Fail(ErrorKind::kUnsupported, "OpenSSL has no {}. Enable its default provider in openssl.cnf.", algorithm);
  return {bytes.begin(), bytes.begin() + size};
}

}  // namespace

/// MD5 only names files here, so a system that prefers FIPS algorithms may still supply it.
std::string Md5(std::string_view message) { return Digest("MD5", "-fips", message); }

std::string Sha256(std::string_view message) { return Digest("SHA256", nullptr, message); }

std::string HmacSha256(std::string_view key, std::string_view message) {
  static const auto mac = CryptoLibrary().Find<decltype(EVP_Q_mac)>("EVP_Q_mac");
  DigestBytes bytes;
  size_t size = 0;
  if (mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(),
          reinterpret_cast<const unsigned char*>(message.data()), message.size(), bytes.data(), bytes.size(),
          &size) == nullptr)
    Fail(ErrorKind::kUnsupported, "OpenSSL has no HMAC. Enable its default provider in openssl.cnf.");
  return {bytes.begin(), bytes.begin() + size};
}

}  // namespace lakedex
