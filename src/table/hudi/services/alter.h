#pragma once

#include "table/hudi/commit/locked_table.h"

namespace lakedex::hudi {

/// Hudi's files go by names, so any change but a new column of nulls or a wider integer rewrites them all.
Commit AlterSchema(LockedTable& locked, const AlterPlanner& plan);

}  // namespace lakedex::hudi
