#include "table/version_options.h"

#include <array>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex {
namespace {

enum class Spelling : uint8_t { kAsOf, kTime, kMillis };

struct VersionOption {
  std::string_view format;
  const char* name;
  Spelling spelling = Spelling::kAsOf;
};

constexpr std::array<VersionOption, 9> kVersionOptions = {{{"hudi", "as.of.instant"},
                                                           {"delta", "versionAsOf"},
                                                           {"delta", "timestampAsOf", Spelling::kTime},
                                                           {"iceberg", "versionAsOf"},
                                                           {"iceberg", "timestampAsOf", Spelling::kTime},
                                                           {"iceberg", "snapshot-id"},
                                                           {"iceberg", "as-of-timestamp", Spelling::kMillis},
                                                           {"iceberg", "branch"},
                                                           {"iceberg", "tag"}}};

Version ParseVersionOption(const VersionOption& option, const std::string& text) {
  if (option.spelling == Spelling::kAsOf) return text;
  const std::optional<int64_t> millis = option.spelling == Spelling::kTime ? MillisOf(text) : ParseInteger(text);
  if (!millis) {
    Reject("{} must be {}, not '{}'", option.name,
           option.spelling == Spelling::kTime ? "a time such as '2026-01-02 03:04:05'" : "milliseconds since 1970",
           text);
  }
  return TimeOfMillis(*millis);
}

}  // namespace

std::vector<std::string> VersionOptionNames(std::string_view format) {
  std::vector<std::string> names;
  for (const VersionOption& option : kVersionOptions) {
    if (format.empty() || option.format == format) names.emplace_back(option.name);
  }
  return names;
}

std::optional<Version> VersionToRead(std::string_view format, const Options& options,
                                     const std::optional<Version>& as_of) {
  const VersionOption* given = nullptr;
  for (const VersionOption& option : kVersionOptions) {
    if (option.format != format || !options.contains(option.name)) continue;
    if (given != nullptr) Reject("{} and {} both name a version. Give one of them.", given->name, option.name);
    given = &option;
  }
  return as_of || given == nullptr ? as_of : ParseVersionOption(*given, *TextOption(options, given->name));
}

}  // namespace lakedex
