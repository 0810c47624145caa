#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/hudi/snapshot.h"

/// The plans that compaction and clustering store before they run.
namespace lakedex {

/// (partition, file id)
using GroupSet = std::set<std::pair<std::string, std::string>>;

std::string CompactionPlanFile(const std::vector<FileSlice>& slices);
/// The files have paths only.
std::vector<FileSlice> ReadCompactionPlan(const hudi::Timeline& timeline, const hudi::Instant& compaction);

std::string ClusteringPlanFile(const Storage& table, const std::vector<FileSlice>& slices);
/// Whether lakedex made this clustering plan. It runs its own at once, so nobody is waiting to run it.
bool IsOurPlan(const hudi::Timeline& timeline, const hudi::Instant& clustering);

/// The file groups in the plans of pending compactions, or of pending clusterings.
GroupSet GroupsAwaitingCompaction(const hudi::Timeline& timeline);
GroupSet GroupsAwaitingClustering(const hudi::Timeline& timeline);

}  // namespace lakedex
