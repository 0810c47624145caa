#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace lakedex {

/// For stored JSON. It refuses nesting so deep that copying or printing the result would overflow the stack.
nlohmann::json ParseJson(std::string_view text);
/// The same, but text that it would refuse gives a discarded value, which has no members.
nlohmann::json TryParseJson(std::string_view text);

/// Null if `object` is none or lacks it.
template <typename Json>
const Json& Member(const Json& object, std::string_view name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

}  // namespace lakedex
