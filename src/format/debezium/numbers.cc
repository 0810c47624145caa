#include "format/debezium/numbers.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::debezium {
namespace {

/// PostgreSQL allows 16,383 digits after the point.
constexpr int64_t kMaxScale = 1 << 14;

Digits WithScale(bool is_negative, std::string digits, int64_t scale) {
  if (scale < 0) digits.append(-scale, '0');
  scale = std::max<int64_t>(scale, 0);
  if (std::ssize(digits) < scale) digits.insert(0, scale - digits.size(), '0');
  const size_t point = digits.size() - scale;
  const size_t first = std::min(digits.find_first_not_of('0'), point);
  return {is_negative, digits.substr(first, point - first), digits.substr(point)};
}

}  // namespace

std::optional<Digits> Digits::Parse(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  std::optional<int64_t> exponent = 0;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    exponent = ParseInteger(text.substr(mark + (text.substr(mark + 1).starts_with('+') ? 2 : 1)));
    text = text.substr(0, mark);
  }
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  std::string digits = std::string(text.substr(0, point)).append(fraction);
  if (!IsDigits(digits) || !exponent || *exponent < -kMaxScale || *exponent > kMaxScale) return std::nullopt;
  return WithScale(is_negative, std::move(digits), std::ssize(fraction) - *exponent);
}

Digits Digits::OfUnscaled(std::string_view bytes, int64_t scale) {
  constexpr uint64_t kBase = 1'000'000'000;
  if (bytes.empty() || std::ssize(bytes) > kMaxScale || scale < -kMaxScale || scale > kMaxScale)
    Reject("a decimal of {} bytes with the scale {} is out of range", bytes.size(), scale);
  const bool is_negative = static_cast<uint8_t>(bytes[0]) >= 0x80;
  std::vector<uint64_t> limbs;  // Of the magnitude, lowest first.
  const auto multiply_and_add = [&](uint64_t factor, uint64_t carry) {
    for (uint64_t& limb : limbs) {
      carry += limb * factor;
      limb = std::exchange(carry, carry / kBase) % kBase;
    }
    if (carry > 0) limbs.push_back(carry);
  };
  for (const char byte : bytes) multiply_and_add(256, static_cast<uint8_t>(is_negative ? ~byte : byte));
  if (is_negative) multiply_and_add(1, 1);
  std::string digits;
  for (; !limbs.empty(); limbs.pop_back()) digits += fmt::format("{:09}", limbs.back());
  return WithScale(is_negative, std::move(digits), scale);
}

int Digits::whole_count() const { return static_cast<int>(whole.size()); }

int Digits::fraction_count() const { return static_cast<int>(fraction.find_last_not_of('0') + 1); }

std::string Digits::Text() const {
  return fmt::format("{}{}{}{}", is_negative ? "-" : "", whole.empty() ? "0" : whole, fraction.empty() ? "" : ".",
                     fraction);
}

__int128 Digits::Unscaled(int scale) const {
  __int128 number = 0;
  for (const char digit : whole) number = (number * 10) + (digit - '0');
  for (int i = 0; i < scale; ++i) number = (number * 10) + (i < std::ssize(fraction) ? fraction[i] - '0' : 0);
  return is_negative ? -number : number;
}

}  // namespace lakedex::debezium
