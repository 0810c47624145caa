#pragma once

#include "lakedex/options.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// The options of the cleaning policy that the table's last clean by another engine followed, or of one that retains a
/// little more. Empty if no clean shows it.
Options RetentionShown(const Snapshot& table);

}  // namespace lakedex::hudi
