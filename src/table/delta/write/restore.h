#pragma once

#include <string>

#include "table/delta/write/delta_table.h"

namespace lakedex::delta {

/// Adds a commit that gives the table the files, the columns and the ledger of an earlier version.
ServiceResult RestoreVersion(DeltaTable& table, const std::string& version, bool dry_run);

}  // namespace lakedex::delta
