#pragma once

#include "base/columns.h"
#include "expr/predicate.h"

namespace lakedex {

/// Passes the rows that equal a row of `keys` in all of its columns. As in a join, a null equals nothing.
expr::PredicatePtr KeyFilter(const arrow::Table& keys, const arrow::Schema& table);

}  // namespace lakedex
