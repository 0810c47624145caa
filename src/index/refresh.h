#pragma once

#include <span>

#include "index/build.h"
#include "index/build_plan.h"
#include "lakedex/index.h"

namespace lakedex {

struct RefreshRequest {
  bool is_full = false;
  PartitionSpec partition;  ///< Of the table; empty for all of it.
  Progress progress;
};

/// Drops from `state` the segments that are to go, and builds those that are missing. Gives whether it changed.
bool RefreshSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, const RefreshRequest& request,
                     IndexState& state);

}  // namespace lakedex
