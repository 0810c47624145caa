#include "base/java_text.h"

#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace lakedex {
namespace {

/// `digits` with a point after the first `whole` of them; `whole` may be negative or past their end.
std::string WithPoint(const std::string& digits, int whole) {
  if (whole <= 0) return "0." + std::string(-whole, '0') + digits;
  if (whole >= std::ssize(digits)) return digits + std::string(whole - digits.size(), '0') + ".0";
  return digits.substr(0, whole) + "." + digits.substr(whole);
}

template <typename T>
std::string FloatText(T value) {
  if (std::isnan(value)) return "NaN";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "Infinity";
  std::array<char, 32> buffer{};
  std::string digits(buffer.begin(),
                     std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific).ptr);
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  digits.erase(digits.find('e'));
  std::erase(digits, '.');
  if (exponent >= -3 && exponent < 7) return sign + WithPoint(digits, exponent + 1);
  return fmt::format("{}{}E{}", sign, WithPoint(digits, 1), exponent);
}

}  // namespace

std::string JavaText(float value) { return FloatText(value); }
std::string JavaText(double value) { return FloatText(value); }

std::string JavaText(const arrow::Decimal128& value, int scale) {
  const std::string sign = value.IsNegative() ? "-" : "";
  const std::string digits = value.ToIntegerString().substr(sign.size());
  const int whole = static_cast<int>(digits.size()) - scale;
  if (scale == 0) return sign + digits;
  if (whole - 1 >= -6) return sign + WithPoint(digits, whole);
  return fmt::format("{}{}E{}", sign, digits.size() > 1 ? WithPoint(digits, 1) : digits, whole - 1);
}

}  // namespace lakedex
