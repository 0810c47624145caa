#include "base/time_zone.h"

#include <arrow/vendored/datetime/tz.h>

#include <ctime>
#include <map>
#include <stdexcept>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex {
namespace {

namespace date = arrow_vendored::date;

constexpr int64_t kSecondsPerDay = 86'400;

/// "+8", "+08:00" or "-0330"
std::optional<int64_t> ParseOffset(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  std::string digits(text.substr(1));
  if (digits.size() > 3 && digits[digits.size() - 3] == ':') digits.erase(digits.size() - 3, 1);
  if (!IsDigits(digits) || digits.size() > 4) return std::nullopt;
  const int64_t number = *ParseInteger(digits) * (digits.size() <= 2 ? 100 : 1);
  if (number / 100 > 23 || number % 100 > 59) return std::nullopt;
  return (text[0] == '-' ? -60 : 60) * ((number / 100 * 60) + (number % 100));
}

/// The zone files list changes of offset up to 2037. A later day takes those of an earlier year with its calendar.
int64_t WithinListedYears(int64_t time) {
  constexpr int64_t kStartOf2038 = 2'145'916'800;
  constexpr int64_t kSecondsPer400Years = 146'097 * kSecondsPerDay;
  if (time < kStartOf2038) return time;
  time = kStartOf2038 + ((time - kStartOf2038) % kSecondsPer400Years);
  const date::year year = date::year_month_day(date::sys_days(date::days(time / kSecondsPerDay))).year();
  for (date::year twin(2037);; --twin) {
    const int64_t days = (date::sys_days(year / 1 / 1) - date::sys_days(twin / 1 / 1)).count();
    if (days % 7 == 0 && twin.is_leap() == year.is_leap()) return time - (days * kSecondsPerDay);
  }
}

}  // namespace

TimeZone TimeZone::Fixed(int64_t offset) {
  TimeZone zone;
  zone.fixed_ = offset;
  return zone;
}

TimeZone TimeZone::OfProcess() {
  tzset();
  TimeZone zone;
  zone.fixed_.reset();
  return zone;
}

std::optional<TimeZone> TimeZone::OfOption(const Options& options, const char* option) {
  const std::optional<std::string> name = TextOption(options, option);
  std::optional<TimeZone> zone = name ? Named(*name) : std::nullopt;
  if (name && !zone)
    Reject("{}={} is no time zone that lakedex knows. Use a name like Europe/Paris, UTC or GMT+8:00.", option, *name);
  return zone;
}

std::optional<TimeZone> TimeZone::Named(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kJavaNames = {{"PST", "America/Los_Angeles"},
                                                                          {"CST", "America/Chicago"},
                                                                          {"IST", "Asia/Kolkata"},
                                                                          {"JST", "Asia/Tokyo"},
                                                                          {"CTT", "Asia/Shanghai"}};
  if (name == "UTC" || name == "GMT") return Fixed(0);
  if (const auto offset = name.starts_with("GMT") ? ParseOffset(name.substr(3)) : std::nullopt) return Fixed(*offset);
  try {
    TimeZone zone;
    zone.fixed_.reset();
    zone.named_ = date::locate_zone(kJavaNames.contains(name) ? kJavaNames.at(name) : name);
    return zone;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

int64_t TimeZone::OffsetAt(int64_t time) const {
  if (fixed_) return *fixed_;
  if (named_ != nullptr)
    return named_->get_info(date::sys_seconds(std::chrono::seconds(WithinListedYears(time)))).offset.count();
  const std::time_t epoch = time;
  std::tm parts{};
  return localtime_r(&epoch, &parts) != nullptr ? parts.tm_gmtoff : 0;
}

int64_t TimeZone::OffsetOfLocal(int64_t local_time) const {
  const int64_t before = OffsetAt(local_time - kSecondsPerDay);
  return OffsetAt(local_time - before) == before ? before : OffsetAt(local_time + kSecondsPerDay);
}

}  // namespace lakedex
