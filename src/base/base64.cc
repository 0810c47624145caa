#include "base/base64.h"

#include <array>

#include "base/errors.h"

namespace lakedex {
namespace {

constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr auto kValues = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (size_t i = 0; i < kDigits.size(); ++i) values[kDigits[i]] = static_cast<int8_t>(i);
  return values;
}();

}  // namespace

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  char* out = text.data();
  const auto at = [bytes](size_t i) -> uint32_t { return i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0; };
  for (size_t i = 0; i < bytes.size(); i += 3, out += 4) {
    const uint32_t bits = at(i) << 16 | at(i + 1) << 8 | at(i + 2);
    out[0] = kDigits[bits >> 18];
    out[1] = kDigits[bits >> 12 & 63];
    out[2] = kDigits[bits >> 6 & 63];
    out[3] = kDigits[bits & 63];
  }
  const size_t padding = (3 - bytes.size() % 3) % 3;
  text.replace(text.size() - padding, padding, padding, '=');
  return text;
}

std::string FromBase64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  char* out = bytes.data();
  const auto at = [text](size_t i) -> int { return i < text.size() ? kValues[static_cast<uint8_t>(text[i])] : 0; };
  for (size_t i = 0; i < text.size(); i += 4, out += 3) {
    const int bits = at(i) << 18 | at(i + 1) << 12 | at(i + 2) << 6 | at(i + 3);
    if (bits < 0) Fail(ErrorKind::kCorrupt, "it holds base64 text that is damaged");
    out[0] = static_cast<char>(bits >> 16);
    out[1] = static_cast<char>(bits >> 8);
    out[2] = static_cast<char>(bits);
  }
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace lakedex
