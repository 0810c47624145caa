#pragma once

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"

namespace lakedex {

/// Clustering under the consistent-hashing index: halves each bucket that is too large, and merges small neighbours.
void ResizeBuckets(LockedTable& locked, const WriteSettings& settings, ServiceResult& result);

}  // namespace lakedex
