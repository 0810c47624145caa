#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/time_zone.h"

/// An instant's time is yyyyMMddHHmmssSSS on the clock of the timeline's zone. Times compare as strings.
namespace lakedex::hudi {

std::string FormatInstant(std::chrono::system_clock::time_point time, const TimeZone& zone = {});
std::chrono::system_clock::time_point ParseInstant(std::string_view instant, const TimeZone& zone = {});

/// The instant `now`, or a millisecond past `latest` if it is not beyond that.
std::string InstantAfter(std::string_view latest, std::string now);

/// The instant that a user's text spells, in digits or as a date and a time.
std::string InstantOfText(const std::string& text);

}  // namespace lakedex::hudi
