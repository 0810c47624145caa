#include "storage/remote/storage_options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "storage/locations.h"

namespace lakedex {

Options StorageOptionsFor(std::string_view kind, const Options& options) {
  constexpr std::array<std::string_view, 4> kKinds = {"aws", "gcs", "azure", "hdfs"};
  Options chosen;
  for (auto option = options.lower_bound(kStorageOptionPrefix);
       option != options.end() && option->first.starts_with(kStorageOptionPrefix); ++option) {
    const std::string name = Lower(option->first.substr(kStorageOptionPrefix.size()));
    const std::string start = name.substr(0, name.find('_'));
    if (start == name || std::ranges::count(kKinds, start) == 0) {
      chosen.emplace(name, option->second);
    } else if (start == kind) {
      chosen[name.substr(start.size() + 1)] = option->second;
    }
  }
  return chosen;
}

bool IsHostName(std::string_view text) {
  const auto is_allowed = [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '-' || c == '.' || c == '_';
  };
  return !text.empty() && std::ranges::all_of(text, is_allowed);
}

}  // namespace lakedex
