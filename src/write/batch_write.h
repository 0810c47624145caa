#pragma once

#include <functional>

#include "lakedex/commit.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write/core/write_input.h"

namespace lakedex {

/// The rows of a write, for the version of the table that they are to change. It is called again for each new plan.
using RowsForTable = std::function<WriteInput(const WritableSnapshot& table)>;

/// Writes one batch to a locked table: prepare, locate, resolve, pack, and then RunChange(). If the table is new, this
/// takes the lock once the rows have been checked. With `may_unlock`, the rows do not depend on the stored ones.
Commit WriteBatch(WritableTable& table, const RowsForTable& rows, bool may_unlock);

/// What that would count, in a table that has been looked at. It changes nothing.
Commit CountBatch(WritableTable& table, const RowsForTable& rows);

}  // namespace lakedex
