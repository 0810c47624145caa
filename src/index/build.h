#pragma once

#include <span>

#include "index/index_layout.h"
#include "index/indexed_table.h"
#include "lakedex/index.h"

namespace lakedex {

/// The top-level columns that hold the index's, ascending.
std::vector<int> TopLevelColumns(const IndexLayout& layout);
/// From rows in those columns, the index's own.
TablePtr PickIndexColumns(const IndexLayout& layout, const arrow::Table& rows);

/// Entries for consecutive `rows` of a file, which are in the index's columns.
TablePtr MakeEntries(const IndexLayout& layout, const arrow::Table& rows, int64_t first_id);

/// Indexes every row of the splits' data files. Deleted rows too: queries apply each version's own deletes.
Segment BuildSegment(Storage& folder, const IndexedTable& table, const IndexLayout& layout,
                     std::span<const SplitPtr> splits, const Progress& progress);

}  // namespace lakedex
