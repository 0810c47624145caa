#include "table/hudi/timeline/timeline_zone.h"

#include <algorithm>
#include <cstdlib>

#include "base/errors.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {
namespace {

using namespace std::chrono_literals;
using TimePoint = std::chrono::system_clock::time_point;

/// No clock is behind the first or ahead of the second. Nobody lives in the first, so it marks our own instants.
constexpr int64_t kWestmostOffset = -12 * 3600;
constexpr int64_t kEastmostOffset = 14 * 3600;

/// The offset of the clock that read `time` for a file written at `modified`; absent if no zone's would have.
std::optional<int64_t> OffsetShown(const std::string& time, TimePoint modified) {
  constexpr auto kSkew = 3s;
  constexpr auto kLongestDelay = 30s;
  using Quarters = std::chrono::duration<int64_t, std::ratio<900>>;
  const auto lead = ParseInstant(time) - modified;
  const std::chrono::seconds offset = std::chrono::round<Quarters>(lead);
  const bool fits = lead - offset < kSkew && offset - lead < kLongestDelay && offset.count() >= kWestmostOffset &&
                    offset.count() <= kEastmostOffset;
  return fits ? std::optional(offset.count()) : std::nullopt;
}

/// A time in the name of one of an instant's files, and when that file was written.
struct Stamp {
  static Stamp Of(const Storage& table, const Instant& instant) {
    const bool has_completion = instant.completed_at > instant.time;
    const auto file = table.Stat(has_completion ? instant.paths.back() : instant.paths.front());
    return {has_completion ? instant.completed_at : instant.time, file ? file->modified : TimePoint()};
  }

  std::string time;
  TimePoint modified;
};

}  // namespace

TimelineZone::TimelineZone(const Storage& table, std::span<const Instant> instants)
    : known_(TimeZone::OfOption(table.options(), kTimelineZoneOption)) {
  if (const std::string stored = known_ ? "" : TimelineNotes::Load(table).zone; !stored.empty())
    known_ = TimeZone::Named(stored);
  is_local_ = true;
  if (!known_ && instants.empty()) known_ = TimeZone::OfProcess();  // The first writer is the owner.
  if (known_) return;
  // A savepoint has the time of the commit that it saves, and follows that.
  const Stamp newest = Stamp::Of(table, *std::ranges::max_element(instants, {}, &Instant::time));
  shown_offset_ = OffsetShown(newest.time, newest.modified);
  for (const TimeZone& zone : {TimeZone::OfProcess(), TimeZone()}) {
    if (!known_ && shown_offset_ == zone.OffsetAt(std::chrono::system_clock::to_time_t(newest.modified))) known_ = zone;
  }
}

TimeZone TimelineZone::OrWestmost() const { return known_.value_or(TimeZone::Fixed(kWestmostOffset)); }

void TimelineZone::CheckWritable(const Storage& table) const {
  if (!known_ && shown_offset_ > kWestmostOffset) Ask(table);
}

std::string TimelineZone::InstantAt(TimePoint time, const Storage& table, std::span<const Instant> commits) const {
  std::string instant = FormatInstant(time, OrWestmost());
  if (known_) {
    const Instant* later = FirstMadeBehind(table, commits, instant, time);
    return later != nullptr ? FormatInstant(ParseInstant(later->time) - 1ms) : instant;
  }
  const std::string farthest = FormatInstant(time, TimeZone::Fixed(kEastmostOffset));
  for (const Instant& commit : commits) {
    if (commit.completed_at <= instant || commit.time > farthest) continue;
    const Stamp stamp = Stamp::Of(table, commit);
    if (stamp.modified <= time) {
      instant = stamp.time;
    } else if (OffsetShown(stamp.time, stamp.modified) != kWestmostOffset) {
      Ask(table);
    }
  }
  return instant;
}

std::string TimelineZone::InstantAtReading(const std::string& reading, const Storage& table,
                                           std::span<const Instant> commits) const {
  if (known_) return is_local_ ? InstantAt(ParseInstant(reading, *known_), table, commits) : reading;
  if (FirstMadeBehind(table, commits, reading, ParseInstant(reading, TimeZone::Fixed(kEastmostOffset))) != nullptr)
    Ask(table);
  return reading;
}

const Instant* TimelineZone::FirstMadeBehind(const Storage& table, std::span<const Instant> commits,
                                             const std::string& instant, TimePoint time) const {
  const std::string earliest = FormatInstant(time, TimeZone::Fixed(kWestmostOffset));
  for (const Instant& commit : is_local_ ? commits : commits.first(0)) {
    if (commit.completed_at <= earliest || commit.time > instant) continue;
    if (const Stamp stamp = Stamp::Of(table, commit); OffsetShown(stamp.time, stamp.modified) == kWestmostOffset)
      return &commit;
  }
  return nullptr;
}

void TimelineZone::Ask(const Storage& table) const {
  const int64_t minutes = shown_offset_.value_or(0) / 60;
  Reject(
      "the instants of {} are in the local time of the program that wrote it, and the table does not record that "
      "zone{}. Name it in the option {}, as Europe/Paris or UTC; a write stores it for good.",
      table.Locate(""),
      shown_offset_ > kWestmostOffset
          ? fmt::format(" (its last commit was at UTC{}{:02}:{:02})", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                        std::abs(minutes) % 60)
          : "",
      kTimelineZoneOption);
}

}  // namespace lakedex::hudi
