#pragma once

#include "index/state/indexed_table.h"
#include "lakedex/input.h"
#include "lakedex/scan.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// In one commit, deletes the rows that a scan of `scanned`, which is the same table, finds, and inserts `rows`. Each
/// of those must match too. The operation must be upsert.
Commit ReplaceMatches(WritableTable& table, const IndexedTable& scanned, const Where& where, const Input& rows,
                      bool dry_run);

}  // namespace lakedex
