#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace lakedex {

/// For stored JSON. It refuses nesting so deep that copying or printing the result would overflow the stack.
nlohmann::json ParseJson(std::string_view text);
/// The same, but text that it would refuse gives a discarded value, which has no members.
nlohmann::json TryParseJson(std::string_view text);

}  // namespace lakedex
