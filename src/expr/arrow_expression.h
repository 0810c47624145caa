#pragma once

#include <arrow/compute/type_fwd.h>

#include "expr/predicate.h"
#include "lakedex/scan.h"

namespace lakedex::expr {

/// The rows for which Arrow would find `expression` true. Comparisons, lists, null tests and prefixes become sets that
/// prune. Arrow itself evaluates any other part.
PredicatePtr FromArrow(const arrow::compute::Expression& expression, const arrow::Schema& schema);

PredicatePtr FromCustom(const CustomFilter& filter, const arrow::Schema& schema);

}  // namespace lakedex::expr
