#pragma once

#include "expr/predicate.h"

namespace lakedex::expr {

/// Tests a column of `type` for membership: by two comparisons, a hash table or a binary search, as the set allows.
RowTest MakeSetTest(const arrow::DataType& type, const ValueSet& values, bool passes_null);

}  // namespace lakedex::expr
