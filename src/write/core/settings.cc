#include "write/core/settings.h"

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex {

double RetainedHoursOf(const Options& options) {
  constexpr const char* kName = "lakedex.deletes.retained.hours";
  constexpr double kCenturies = 1e7;
  const std::string text = TextOption(WithEnvironment(options, {kName}), kName).value_or("168");
  const double hours = ParseDouble(text).value_or(-1);
  if (hours >= 0) return std::min(hours, kCenturies);
  Reject("{} must be a number from 0 up, not '{}'", kName, text);
}

}  // namespace lakedex
