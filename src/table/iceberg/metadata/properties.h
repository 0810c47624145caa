#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace lakedex::iceberg {

/// Whether an option is one of Iceberg's table properties.
inline bool IsProperty(std::string_view name) {
  const auto starts_it = [&](const char* start) { return name.starts_with(start); };
  return name == "format-version" ||
         std::ranges::any_of(std::array{"write.", "read.", "commit.", "history.", "gc.", "engine.hive."}, starts_it);
}

}  // namespace lakedex::iceberg
