#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lakedex/options.h"

namespace arrow_vendored::date {
class time_zone;
}

namespace lakedex {

/// Offsets from UTC. Times and offsets are in seconds. By default it is UTC.
class TimeZone {
 public:
  static TimeZone Fixed(int64_t offset);
  /// No result may depend on it: it is only a guess at another program's zone, to be checked.
  static TimeZone OfProcess();
  /// The one that an option names, if it is given. Throws if there is no such zone.
  static std::optional<TimeZone> OfOption(const Options& options, const char* option);
  /// "Europe/Paris", "UTC" or "GMT+8:00"; absent if there is no such zone.
  static std::optional<TimeZone> Named(std::string_view name);

  int64_t OffsetAt(int64_t time) const;
  /// For a reading of this zone's clock. If the clock shows it twice, the first counts.
  int64_t OffsetOfLocal(int64_t local_time) const;

 private:
  std::optional<int64_t> fixed_ = 0;
  const arrow_vendored::date::time_zone* named_ = nullptr;
};

}  // namespace lakedex
