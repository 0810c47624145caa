#pragma once

#include <functional>
#include <span>
#include <vector>

#include "index/build.h"
#include "index/build_plan.h"
#include "shuffle/job.h"

namespace lakedex {

/// Has CurrentWorkers() build the tasks' segments. A large task gives several.
std::vector<Segment> BuildOnWorkers(const SegmentWorks& works, IndexState state, std::span<const PlannedTask> tasks);

/// Fills in the snapshot of a table, at a version unless that is empty.
using SnapshotOpener = std::function<void(IndexedTable& table, const std::string& version)>;
void AddIndexJobs(Jobs& jobs, SnapshotOpener open);

}  // namespace lakedex
