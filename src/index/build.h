#pragma once

#include <functional>
#include <memory>
#include <span>

#include "index/sorting/row_sorter.h"
#include "index/state/index_layout.h"
#include "index/state/indexed_table.h"
#include "index/stores/segment_store.h"
#include "source/read_request.h"

namespace lakedex {

/// The top-level columns that hold the index's, ascending.
std::vector<int> TopLevelColumns(const IndexLayout& layout);
/// Reads those columns of every row.
std::shared_ptr<const ReadRequest> TopLevelRequest(const IndexedTable& table, const IndexLayout& layout);
/// From rows in those columns, the index's own.
TablePtr PickIndexColumns(const IndexLayout& layout, const arrow::Table& rows);

/// Entries for `rows` of a file, which are in the index's columns, and have these ids; by default, from 0 on.
TablePtr MakeEntries(const IndexLayout& layout, const arrow::Table& rows, std::vector<int64_t> ids = {});

/// The order of a segment's entries, given some of them.
KeyFunction EntryOrder(const IndexLayout& layout, const arrow::Table& sample);
RowSorter EntrySorter(const IndexLayout& layout);

/// Where the segments of one index are made.
struct SegmentWorks {
  Storage& folder;  ///< The index's own.
  SegmentStore& store;
  const IndexedTable& table;
  const IndexLayout& layout;
};

/// Indexes every row of the splits' data files. Deleted rows too: queries apply each version's own deletes.
/// `on_read` is told of each further part of their bytes that it has read.
Segment BuildSegment(const SegmentWorks& works, const std::string& partition, std::span<const SplitPtr> splits,
                     const std::function<void(int64_t bytes)>& on_read);

/// Stores sorted entries, or an index table's rows, as the segment that `about` describes.
Segment StoreSegment(const SegmentWorks& works, Segment about, const RowSource& rows);

}  // namespace lakedex
