#pragma once

#include <cstdint>
#include <vector>

#include "index/index_layout.h"
#include "index/run_merge.h"
#include "lakedex/options.h"

namespace lakedex {

/// The order of a segment's entries, given some of them.
KeyFunction EntryOrder(const IndexLayout& layout, const arrow::Table& sample);

/// Takes entries in any order and writes them as one segment. What exceeds the memory budget is sorted in runs on disk.
class SegmentBuilder {
 public:
  SegmentBuilder(Storage& folder, const IndexLayout& layout, const Options& options);
  SegmentBuilder(const SegmentBuilder&) = delete;
  SegmentBuilder& operator=(const SegmentBuilder&) = delete;
  ~SegmentBuilder();

  void Add(const TablePtr& entries);
  Segment Finish(std::vector<CoveredFile> files);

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
