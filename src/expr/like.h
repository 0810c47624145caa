#pragma once

#include <optional>
#include <string_view>

#include "expr/condition.h"

namespace lakedex::expr {

/// SQL's LIKE: `%` is any text and `_` is one character. Whatever comes before the first of them can prune.
Condition Like(const Column& column, std::string_view pattern, std::optional<char> escape);
Condition StartsWith(const Column& column, const std::string& prefix);

}  // namespace lakedex::expr
