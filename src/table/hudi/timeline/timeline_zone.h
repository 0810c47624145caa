#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "base/time_zone.h"
#include "storage/storage.h"
#include "table/hudi/timeline/instant.h"

namespace lakedex::hudi {

inline constexpr const char* kTimelineZoneOption = "lakedex.timeline.timezone";

/// The zone of a timeline's instants. By default Hudi writes them on its own machine's clock, and does not say which
/// that is. An instant that is ahead of that clock hides the commits that Hudi makes next.
class TimelineZone {
 public:
  /// For a timeline in UTC.
  TimelineZone() = default;
  /// The zone is the one that the storage's options or the table name. Otherwise the time at which the newest file was
  /// written may show it, unless the table was copied since.
  TimelineZone(const Storage& table, std::span<const Instant> instants);

  bool is_known() const { return known_.has_value(); }
  /// The zone if it is known, and otherwise one whose clock is behind all others.
  TimeZone OrWestmost() const;
  /// Throws, asking for the zone, if the files show an offset that fits no zone at hand.
  void CheckWritable(const Storage& table) const;

  /// An instant that divides the commits as `time` does. Throws, asking for the zone, if that decides.
  std::string InstantAt(std::chrono::system_clock::time_point time, const Storage& table,
                        std::span<const Instant> commits) const;
  /// The same for a reading of the owner's clock, in the form of an instant.
  std::string InstantAtReading(const std::string& reading, const Storage& table,
                               std::span<const Instant> commits) const;
  [[noreturn]] void Ask(const Storage& table) const;

 private:
  /// The first commit that was made after `time` and is not past `instant`, since the zone was unknown then; or null.
  const Instant* FirstMadeBehind(const Storage& table, std::span<const Instant> commits, const std::string& instant,
                                 std::chrono::system_clock::time_point time) const;

  bool is_local_ = false;
  std::optional<TimeZone> known_ = TimeZone();
  std::optional<int64_t> shown_offset_;
};

}  // namespace lakedex::hudi
