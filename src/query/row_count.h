#pragma once

#include <cstdint>
#include <optional>

#include "query/plan.h"

namespace lakedex {

/// Absent if rows must be read in order to count them.
std::optional<int64_t> CountByMetadata(const Scan::Plan& plan);
/// Of the plan's files, as if all had rows as long as those of the largest.
int64_t EstimateRows(const Scan::Plan& plan);

}  // namespace lakedex
