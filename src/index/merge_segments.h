#pragma once

#include <span>

#include "index/build.h"

namespace lakedex {

/// Leaves one segment for the newest version of the table, so that a query searches once, and one for the files that
/// only earlier versions have. Entries of files that no longer exist go. It reads no data file. False if `state` stays
/// as it is.
bool MergeSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state);

}  // namespace lakedex
