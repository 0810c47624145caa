#include "table/hudi/timeline/instant_time.h"

#include <ctime>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::hudi {
namespace {

using Clock = std::chrono::system_clock;
using std::chrono::milliseconds;

constexpr size_t kDigits = 17;

std::string Padded(std::string_view digits) { return fmt::format("{:0<17.17}", digits); }

/// Calendar arithmetic alone, so a zone's repeated hour cannot send it backwards.
std::string Shifted(std::string_view instant, milliseconds by) { return FormatInstant(ParseInstant(instant) + by); }

}  // namespace

std::string FormatInstant(Clock::time_point time, const TimeZone& zone) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const int64_t epoch = seconds.time_since_epoch().count();
  const std::time_t local = epoch + zone.OffsetAt(epoch);
  std::tm parts{};
  gmtime_r(&local, &parts);
  return fmt::format("{:04}{:02}{:02}{:02}{:02}{:02}{:03}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec,
                     std::chrono::floor<milliseconds>(time - seconds).count());
}

Clock::time_point ParseInstant(std::string_view instant, const TimeZone& zone) {
  const std::string digits = Padded(instant);
  const auto part = [&](size_t at, size_t size) {
    return static_cast<int>(ParseInteger(digits.substr(at, size)).value_or(0));
  };
  std::tm parts{.tm_sec = part(12, 2),
                .tm_min = part(10, 2),
                .tm_hour = part(8, 2),
                .tm_mday = part(6, 2),
                .tm_mon = part(4, 2) - 1,
                .tm_year = std::clamp(part(0, 4), 1900, 2200) - 1900};
  const std::time_t local = timegm(&parts);
  return Clock::from_time_t(local - zone.OffsetOfLocal(local)) + milliseconds(part(14, 3));
}

std::string InstantAfter(std::string_view latest, std::string now) {
  if (now > latest) return now;
  std::string next = Shifted(latest, milliseconds(1));
  if (next <= latest)
    Fail(ErrorKind::kCorrupt, "the timeline holds the instant {}, which is no plausible time", latest);
  return next;
}

std::string InstantOfText(const std::string& text) {
  if (IsDigits(text) && text.size() == kDigits) return text;

  constexpr std::string_view kPattern = "0000-00-00 00:00:00.000000";
  std::string digits = IsDigits(text) && (text.size() == 8 || text.size() == 14) ? text : "";
  bool fits = !digits.empty() || text.size() == 10 || text.size() == 16 ||
              (text.size() >= 19 && text.size() <= kPattern.size());
  for (size_t i = 0; fits && !IsDigits(text) && i < text.size(); ++i) {
    if (kPattern[i] == '0') digits.push_back(text[i]);
    fits = kPattern[i] == '0' || text[i] == kPattern[i] || (kPattern[i] == ' ' && text[i] == 'T');
  }
  if (!fits || !IsDigits(digits) || (digits < "2200" && digits > "1900" && Shifted(digits, {}) != Padded(digits))) {
    Reject(
        "'{}' is no version of a Hudi table. Give an instant from the history, such as 20260102030405678, or a time "
        "such as '2026-01-02 03:04:05'.",
        text);
  }
  return Padded(digits);
}

}  // namespace lakedex::hudi
