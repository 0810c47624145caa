#include "index/entry_sorter.h"

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include <arrow/type_traits.h>
#include "base/errors.h"
#include "base/option_values.h"
#include "index/stores/segment_file.h"

namespace lakedex {
namespace {

constexpr int64_t kDefaultBudget = int64_t{2} << 30;
/// Sorting holds the entries, a contiguous copy of them, their keys, and this much a row besides.
constexpr int64_t kCopies = 3;
constexpr int64_t kSortBytesPerRow = 56;
/// So that no column of a run outgrows Arrow's 32-bit offsets.
constexpr int64_t kMaxRunBytes = kCopies * (int64_t{3} << 29);

}  // namespace

KeyFunction EntryOrder(const IndexLayout& layout, const arrow::Table& sample) {
  if (layout.keeps_summaries())
    return [](const arrow::Table& entries) { return NaturalKeys({entries.columns().back()}); };
  return [key = layout.keeps_rows() ? layout.handler->Order(*FirstColumns(sample, layout.indexed_count)) : nullptr,
          count = layout.indexed_count](const arrow::Table& entries) {
    const TablePtr indexed = FirstColumns(entries, count);
    ColumnPtr keys = key ? key(*indexed) : NaturalKeys(indexed->columns());
    if (keys->length() != entries.num_rows() || !arrow::is_binary_like(keys->type()->id()))
      Reject("an index handler must give one binary sort key for each row");
    return keys;
  };
}

EntrySorter::EntrySorter(Storage& folder, const IndexLayout& layout, const Options& options)
    : folder_(folder),
      layout_(layout),
      run_bytes_(std::min(IntegerOption(options, kIndexMemoryOption, 1).value_or(kDefaultBudget), kMaxRunBytes)) {}

EntrySorter::~EntrySorter() {
  try {
    for (const Segment& run : runs_) folder_.Delete(run.name);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a vacuum deletes them.
  }
}

void EntrySorter::Add(const TablePtr& entries) {
  if (held_bytes_ > run_bytes_) runs_.push_back(WriteSegment(folder_, {layout_.entry_schema}, SortHeld()));
  held_.push_back(entries);
  held_bytes_ += kCopies * Unwrap(arrow::util::ReferencedBufferSize(*entries)) + kSortBytesPerRow * entries->num_rows();
}

RowSource EntrySorter::SortHeld() {
  const TablePtr entries =
      Unwrap(held_.empty() ? arrow::Table::MakeEmpty(layout_.entry_schema) : arrow::ConcatenateTables(held_));
  held_.clear();
  held_bytes_ = 0;
  if (!order_) order_ = EntryOrder(layout_, *entries);
  return SortRows(*entries, order_, kSegmentGroupRows);
}

RowSource EntrySorter::Finish() {
  std::vector<RowSource> runs = {SortHeld()};
  for (const Segment& run : runs_) runs.push_back(ReadSegment(folder_, run, {layout_.entry_schema}));
  const auto with_ids = [](const arrow::Table& entries) { return NaturalKeys(entries.columns()); };
  return MergeRuns(std::move(runs), layout_.table_columns != nullptr ? with_ids : order_);
}

}  // namespace lakedex
