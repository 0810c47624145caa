#include "base/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"

namespace lakedex {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;

class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : rest_(Trim(text)) {}

  bool done() const { return rest_.empty(); }
  bool succeeded() const { return done() && !failed_; }

  bool Accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  int64_t Days() {
    const int sign = Sign();
    const std::chrono::year year(sign * Number(4, 5, 32767));
    failed_ |= !Accept("-");
    const std::chrono::month month(Number(1, 2, 12));
    failed_ |= !Accept("-");
    const std::chrono::year_month_day date(year, month, std::chrono::day(Number(1, 2, 31)));
    failed_ |= !date.ok();
    return failed_ ? 0 : std::chrono::sys_days(date).time_since_epoch().count();
  }

  int64_t NanosOfDay() {
    int64_t seconds = Number(1, 2, 23) * int64_t{3600};
    failed_ |= !Accept(":");
    seconds += Number(2, 2, 59) * int64_t{60};
    if (!Accept(":")) return seconds * kNanosPerSecond;
    seconds += Number(2, 2, 59);
    int64_t fraction = 0;
    if (Accept(".")) {
      const size_t before = rest_.size();
      fraction = Number(1, 9, kNanosPerSecond);
      for (size_t digits = before - rest_.size(); digits < 9; ++digits) fraction *= 10;
    }
    return seconds * kNanosPerSecond + fraction;
  }

  int64_t OffsetSeconds() {
    Accept(" ");
    if (done() || Accept("Z") || Accept("UTC")) return 0;
    failed_ |= !rest_.starts_with('+') && !rest_.starts_with('-');
    const int sign = Sign();
    int64_t seconds = Number(2, 2, 23) * int64_t{3600};
    for (const int64_t unit : {60, 1}) {
      if (Accept(":") || !done()) seconds += Number(2, 2, 59) * unit;
    }
    return sign * seconds;
  }

 private:
  int Sign() { return !Accept("+") && Accept("-") ? -1 : 1; }

  int Number(size_t min_digits, size_t max_digits, int64_t highest) {
    const size_t digits = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), max_digits});
    const int64_t number = ParseInteger(rest_.substr(0, digits)).value_or(0);
    rest_.remove_prefix(digits);
    failed_ |= digits < min_digits || number > highest;
    return failed_ ? 0 : static_cast<int>(number);
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

std::optional<Int128> ParseTimestamp(std::string_view text) {
  TimeParser parser(text);
  Int128 nanos = Int128{parser.Days()} * kNanosPerDay;
  if (parser.Accept("T") || parser.Accept(" ")) {
    nanos += parser.NanosOfDay();
    nanos -= Int128{parser.OffsetSeconds()} * kNanosPerSecond;
  }
  return parser.succeeded() ? std::optional(nanos) : std::nullopt;
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  TimeParser parser(text);
  const int64_t nanos = parser.NanosOfDay();
  return parser.succeeded() ? std::optional(nanos) : std::nullopt;
}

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
  const std::chrono::sys_time<std::chrono::milliseconds> time{std::chrono::milliseconds(millis)};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

}  // namespace lakedex
