#pragma once

#include <cstdint>
#include <vector>

#include "index/index_layout.h"
#include "index/run_merge.h"
#include "lakedex/options.h"

namespace lakedex {

/// The order of a segment's entries, given some of them.
KeyFunction EntryOrder(const IndexLayout& layout, const arrow::Table& sample);

/// Takes entries by ascending row id, and sorts them. What exceeds the memory budget is sorted in runs on disk.
class EntrySorter {
 public:
  EntrySorter(Storage& folder, const IndexLayout& layout, const Options& options);
  EntrySorter(const EntrySorter&) = delete;
  EntrySorter& operator=(const EntrySorter&) = delete;
  ~EntrySorter();

  void Add(const TablePtr& entries);
  /// The entries in order, for as long as this object lives. For an index table, those of one key are by row id.
  RowSource Finish();

 private:
  RowSource SortHeld();

  Storage& folder_;
  const IndexLayout& layout_;
  int64_t run_bytes_;
  KeyFunction order_;
  std::vector<TablePtr> held_;
  int64_t held_bytes_ = 0;
  std::vector<Segment> runs_;
};

}  // namespace lakedex
