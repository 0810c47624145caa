#pragma once

#include <span>

#include "index/index_layout.h"
#include "index/indexed_table.h"

namespace lakedex {

/// Leaves one segment for the newest version of the table, so that a query searches once, and one for the files that
/// only earlier versions have. Entries of files that no longer exist go. It reads no data file. False if `state` stays
/// as it is.
bool MergeSegments(Storage& folder, const IndexedTable& table, std::span<const SplitPtr> splits,
                   const IndexLayout& layout, IndexState& state);

}  // namespace lakedex
