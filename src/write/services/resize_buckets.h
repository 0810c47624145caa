#pragma once

#include "lakedex/commit.h"
#include "write/locked_table.h"
#include "write/settings.h"

namespace lakedex {

/// Clustering under the consistent-hashing index: halves each bucket that is too large, and merges small neighbours.
/// Throws for a table with another index.
ServiceResult ResizeBuckets(LockedTable& locked, const WriteSettings& settings);

/// Resizes if inline clustering is on and enough commits have gone by since the last time.
void ResizeBucketsIfDue(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
