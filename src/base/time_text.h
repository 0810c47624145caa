#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lakedex/options.h"

namespace lakedex {

using Int128 = __int128;

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosPerDay = 86'400 * kNanosPerSecond;

/// Rounds toward minus infinity. `divisor` is positive.
inline Int128 FloorDivide(Int128 number, Int128 divisor) { return number / divisor - (number % divisor < 0 ? 1 : 0); }

/// Nanoseconds since 1970 of an ISO 8601 date, with or without a time and an offset. With no offset, it is in UTC.
std::optional<Int128> ParseTimestamp(std::string_view text);
/// Nanoseconds since midnight of "03:04" or "03:04:05.678".
std::optional<int64_t> ParseTimeOfDay(std::string_view text);

/// Milliseconds since 1970, if the version is a point in time or spells one.
std::optional<int64_t> MillisOf(const Version& version);
/// The nearest that the clock can hold.
std::chrono::system_clock::time_point TimeOfMillis(int64_t millis);

/// "2026-01-02T03:04:05.678Z"
std::string FormatMillis(int64_t millis);

}  // namespace lakedex
