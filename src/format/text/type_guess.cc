#include "format/text/type_guess.h"

#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/text.h"

namespace lakedex {
namespace {

constexpr uint8_t kBoolean = 1;
constexpr uint8_t kInteger = 2;
constexpr uint8_t kReal = 4;
constexpr uint8_t kDate = 8;
constexpr uint8_t kLocalTime = 16;
constexpr uint8_t kInstant = 32;

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, IsDigit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

bool Take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes text of the given shape, in which '0' stands for any digit.
bool TakeShape(std::string_view& text, std::string_view shape) {
  const auto fits = [](char wanted, char c) { return wanted == '0' ? IsDigit(c) : wanted == c; };
  if (!std::ranges::equal(shape, text.substr(0, shape.size()), fits)) return false;
  text.remove_prefix(shape.size());
  return true;
}

std::string SignificantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (IsDigit(c) && (c != '0' || !digits.empty())) digits.push_back(c);
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

bool DoubleKeepsDigits(std::string_view number) {
  const std::optional<double> value = ParseDouble(number);
  if (!value) return false;
  const std::string digits = SignificantDigits(number);
  if (digits.size() <= std::numeric_limits<double>::digits10) return true;
  if (digits.size() > std::numeric_limits<double>::max_digits10) return false;
  std::array<char, 32> printed{};
  const auto digits_printed = [&](auto... precision) {
    const char* end =
        std::to_chars(printed.begin(), printed.end(), *value, std::chars_format::scientific, precision...).ptr;
    return SignificantDigits({printed.data(), end});
  };
  return digits_printed() == digits || digits_printed(static_cast<int>(digits.size()) - 1) == digits;
}

uint8_t NumberCandidates(std::string_view number) {
  std::string_view rest = number;
  Take(rest, "-");
  const std::string_view whole = TakeDigits(rest);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return 0;
  const bool is_short = number.size() <= std::numeric_limits<double>::digits10;
  if (rest.empty()) {
    if (number == "-0") return kReal;
    const std::optional<int64_t> value = ParseInteger(number);
    if (!value) return 0;
    constexpr int64_t kExactInDouble = int64_t{1} << std::numeric_limits<double>::digits;
    return *value >= -kExactInDouble && *value <= kExactInDouble ? kInteger | kReal : kInteger;
  }
  const bool has_fraction = Take(rest, ".");
  if (has_fraction && TakeDigits(rest).empty()) return 0;
  if (rest.empty() && is_short) return kReal;
  if (Take(rest, "eE")) {
    const bool has_sign = Take(rest, "+-");
    // "12e3" is more often a code than a number.
    if (TakeDigits(rest).empty() || (!has_sign && !has_fraction)) return 0;
  }
  return rest.empty() && DoubleKeepsDigits(number) ? kReal : 0;
}

uint8_t TimeCandidates(std::string_view rest) {
  constexpr size_t kMicrosecondDigits = 6;
  if (!TakeShape(rest, "0000-00-00")) return 0;
  if (rest.empty()) return kDate;
  if (!Take(rest, "T ") || !TakeShape(rest, "00:00:00")) return 0;
  if (Take(rest, ".") && TakeDigits(rest).size() > kMicrosecondDigits) return 0;
  if (rest.empty()) return kLocalTime;
  return Take(rest, "Z+-") ? kInstant : 0;
}

uint8_t Candidates(std::string_view text) {
  if (const uint8_t number = NumberCandidates(text)) return number;
  if (const uint8_t time = TimeCandidates(text)) return time;
  const std::string word = Lower(text);
  return word == "true" || word == "false" ? kBoolean : 0;
}

}  // namespace

void TypeGuess::SeeSpelling(std::string_view text) {
  if (!is_text()) candidates_ &= Candidates(text);
}

void TypeGuess::SeeText() { candidates_ = 0; }

void TypeGuess::Merge(const TypeGuess& other) { candidates_ &= other.candidates_; }

TypePtr TypeGuess::Type(bool is_identifier) const {
  if (candidates_ == kUnseen) return arrow::utf8();
  if ((candidates_ & kInteger) != 0) return arrow::int64();
  switch (is_identifier ? 0 : candidates_) {
    case kBoolean:
      return arrow::boolean();
    case kReal:
      return arrow::float64();
    case kDate:
      return arrow::date32();
    case kLocalTime:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case kInstant:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    default:
      return arrow::utf8();
  }
}

}  // namespace lakedex
