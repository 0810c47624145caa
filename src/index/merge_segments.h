#pragma once

#include <map>
#include <set>
#include <span>

#include "index/build.h"

namespace lakedex {

/// File numbers, by segment.
using Selection = std::map<size_t, std::set<size_t>>;

/// One segment with the entries of these files. It is a stored one if that has just them.
Segment MergeFiles(const SegmentWorks& works, const IndexState& state, const Selection& selection);

/// Leaves one segment for the newest version of the table, so that a query searches once, and one for the files that
/// only earlier versions have. Entries of files that no longer exist go. It reads no data file. False if `state` stays
/// as it is.
bool MergeSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state);

/// Once the newest version has many segments, merges the smaller ones, with those that are not much larger. So a query
/// searches few, and an entry is rewritten a few times in all.
void MergeSmallSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state);

}  // namespace lakedex
