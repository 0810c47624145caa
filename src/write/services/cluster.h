#pragma once

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"

namespace lakedex {

/// Runs the clusterings that Spark has planned. Then it joins small files, or under consistent hashing resizes
/// buckets, and sorts rows if the options name columns.
ServiceResult Cluster(LockedTable& locked, const WriteSettings& settings);

/// The first step alone.
ServiceResult RunPendingClusterings(LockedTable& locked, const WriteSettings& settings);

/// Clusters if inline clustering is on and enough commits have gone by since the last time.
void ClusterIfDue(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
