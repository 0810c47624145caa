#pragma once

#include <span>

#include "index/build.h"

namespace lakedex {

/// Whether the index has entries of a file that is deleted, with values that the file's descendant may not have.
/// Without a layout, any deleted file counts.
bool HoldsDeletedValues(const IndexedTable& table, std::span<const SplitPtr> splits, const IndexState& state,
                        const IndexLayout* layout);

/// Leaves the segments with the entries of `splits`' own files alone. It reads no data file.
void ShedOtherFiles(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state);

}  // namespace lakedex
