#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <climits>

#include "base/errors.h"
#include "base/shared_library.h"

namespace lakedex {
namespace {

/// OpenSSL counts in ints.
int Convert(decltype(EVP_EncodeBlock) convert, std::string_view in, std::string& out) {
  if (std::max(in.size(), out.size()) > INT_MAX) Fail(ErrorKind::kUnsupported, "base64 text may have up to 2 GiB");
  return convert(reinterpret_cast<unsigned char*>(out.data()), reinterpret_cast<const unsigned char*>(in.data()),
                 static_cast<int>(in.size()));
}

}  // namespace

std::string ToBase64(std::string_view bytes) {
  static const auto encode = CryptoLibrary().Find<decltype(EVP_EncodeBlock)>("EVP_EncodeBlock");
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  Convert(encode, bytes, text);
  return text;
}

std::string FromBase64(std::string_view text) {
  static const auto decode = CryptoLibrary().Find<decltype(EVP_DecodeBlock)>("EVP_DecodeBlock");
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string padded((text.size() + 3) / 4 * 4, 'A');
  text.copy(padded.data(), text.size());
  std::string bytes(padded.size() / 4 * 3, '\0');
  if (text.find('=') != std::string_view::npos || Convert(decode, padded, bytes) != std::ssize(bytes))
    Fail(ErrorKind::kCorrupt, "it holds base64 text that is damaged");
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace lakedex
