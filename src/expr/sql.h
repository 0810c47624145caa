#pragma once

#include <string_view>

#include "expr/predicate.h"

namespace lakedex::expr {

/// The rows for which a SQL condition is true. docs/reading.md has the grammar. An error points at its place.
PredicatePtr ParseSql(std::string_view sql, const arrow::Schema& schema);

}  // namespace lakedex::expr
