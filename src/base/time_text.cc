#include "base/time_text.h"

#include <arrow/vendored/datetime.h>

#include <algorithm>
#include <chrono>
#include <sstream>

#include "base/text.h"

namespace lakedex {
namespace {

namespace date = arrow_vendored::date;

constexpr int64_t kNanosPerMilli = 1'000'000;

/// The fields that all of `text` spells, in the first format that fits.
std::optional<date::fields<std::chrono::nanoseconds>> ParseFields(std::string_view text,
                                                                  std::initializer_list<const char*> formats) {
  thread_local std::istringstream in = [] {
    std::istringstream stream;
    stream.imbue(std::locale::classic());
    return stream;
  }();
  for (const char* format : formats) {
    in.clear();
    in.str(std::string(text));
    date::fields<std::chrono::nanoseconds> fields;
    if (date::from_stream(in, format, fields) && in.peek() == EOF) return fields;
  }
  return std::nullopt;
}

/// A year of fewer than four digits would be a guess, and the library wraps one that is too large.
std::optional<int64_t> ParseDays(std::string_view text) {
  const size_t year_start = std::min(text.find_first_not_of("+-"), text.size());
  const std::string_view year = text.substr(year_start, text.find('-', year_start) - year_start);
  if (year.size() < 4 || ParseInteger(year).value_or(INT64_MAX) > INT16_MAX) return std::nullopt;
  const auto fields = ParseFields(text, {"%5F"});
  if (!fields || !fields->ymd.ok()) return std::nullopt;
  return date::sys_days(fields->ymd).time_since_epoch().count();
}

std::optional<int64_t> ParseNanos(std::string_view text, std::initializer_list<const char*> formats) {
  // The library would take any number of digits for the seconds, and overflow.
  if (text.substr(0, text.find('.')).size() > std::string_view("03:04:05").size()) return std::nullopt;
  const auto fields = ParseFields(text, formats);
  if (!fields || !fields->has_tod || !fields->tod.in_conventional_range()) return std::nullopt;
  return fields->tod.to_duration().count();
}

std::optional<int64_t> ParseOffsetNanos(std::string_view text) {
  if (text.empty() || text == "Z" || text == "UTC") return 0;
  const std::string_view digits = text.substr(1);
  const bool is_signed = text[0] == '+' || text[0] == '-';
  const auto nanos =
      is_signed && digits.size() != 3 ? ParseNanos(digits, {"%R", "%H", "%H%M", "%T", "%H%M%S"}) : std::nullopt;
  return nanos && text[0] == '-' ? -*nanos : nanos;
}

}  // namespace

std::optional<Int128> ParseTimestamp(std::string_view text) {
  text = Trim(text);
  const size_t date_end = text.find_first_of("T ");
  const std::optional<int64_t> days = ParseDays(text.substr(0, date_end));
  if (!days) return std::nullopt;
  if (date_end == std::string_view::npos) return Int128{*days} * kNanosPerDay;
  const size_t time_end = std::min(text.find_first_of("ZU +-", date_end + 1), text.size());
  const std::optional<int64_t> time = ParseTimeOfDay(text.substr(date_end + 1, time_end - date_end - 1));
  const std::optional<int64_t> offset = ParseOffsetNanos(Trim(text.substr(time_end)));
  return time && offset ? std::optional((Int128{*days} * kNanosPerDay) + *time - *offset) : std::nullopt;
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) { return ParseNanos(Trim(text), {"%T", "%R"}); }

std::optional<int64_t> MillisOf(const Version& version) {
  if (const auto* time = std::get_if<std::chrono::system_clock::time_point>(&version)) {
    return std::chrono::floor<std::chrono::milliseconds>(time->time_since_epoch()).count();
  }
  const std::optional<Int128> nanos = ParseTimestamp(std::get<std::string>(version));
  return nanos ? std::optional(static_cast<int64_t>(FloorDivide(*nanos, kNanosPerMilli))) : std::nullopt;
}

std::chrono::system_clock::time_point TimeOfMillis(int64_t millis) {
  constexpr int64_t kMaxMillis = INT64_MAX / 1'000'000;  // The clock counts nanoseconds.
  return std::chrono::system_clock::time_point(std::chrono::milliseconds(std::clamp(millis, -kMaxMillis, kMaxMillis)));
}

std::string FormatMillis(int64_t millis) {
  return date::format(std::locale::classic(), "%FT%TZ",
                      date::sys_time<std::chrono::milliseconds>(std::chrono::milliseconds(millis)));
}

}  // namespace lakedex
