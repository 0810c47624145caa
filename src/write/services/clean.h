#pragma once

#include "lakedex/commit.h"
#include "write/locked_table.h"
#include "write/settings.h"

namespace lakedex {

/// Deletes the file versions that the policy no longer retains, after finishing any clean that died.
ServiceResult Clean(LockedTable& table, const WriteSettings& settings);

/// The same after a write: it lists only the partitions where a version may just have expired.
void CleanIfDue(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
