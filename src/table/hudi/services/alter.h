#pragma once

#include "table/hudi/commit/locked_table.h"
#include "write/core/schema_change.h"

namespace lakedex::hudi {

/// Hudi's files go by names, so any change but a new column of nulls or a wider integer rewrites them all.
Commit AlterSchema(LockedTable& locked, SchemaChange change, const LedgerEdit& ledger);

}  // namespace lakedex::hudi
