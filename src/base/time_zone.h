#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace arrow_vendored::date {
class time_zone;
}

namespace lakedex {

/// Offsets from UTC. Times and offsets are in seconds. By default it is the zone of this process.
class TimeZone {
 public:
  static TimeZone Fixed(int64_t offset);
  /// "Europe/Paris", "UTC" or "GMT+8:00"; absent if there is no such zone.
  static std::optional<TimeZone> Named(std::string_view name);

  int64_t OffsetAt(int64_t time) const;
  /// For a reading of this zone's clock. If the clock shows it twice, the first counts.
  int64_t OffsetOfLocal(int64_t local_time) const;

 private:
  std::optional<int64_t> fixed_;
  const arrow_vendored::date::time_zone* named_ = nullptr;
};

}  // namespace lakedex
