#include "index/merge_segments.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <map>
#include <set>

#include <algorithm>
#include "base/errors.h"
#include "index/coverage.h"
#include "index/segment_builder.h"
#include "index/segment_file.h"

namespace lakedex {
namespace {

/// File numbers, by segment.
using Selection = std::map<size_t, std::set<size_t>>;

/// The entries of the files that have a new number, under that number.
TablePtr Renumber(const arrow::Table& entries, const std::vector<int64_t>& numbers) {
  const std::vector<int64_t> old_ids = Numbers(*entries.columns().back());
  std::vector<int64_t> rows;
  std::vector<int64_t> ids;
  for (int64_t row = 0; row < entries.num_rows(); ++row) {
    const int64_t id = old_ids[row];
    const int64_t number = numbers.at(FileOfRow(id));
    if (number < 0) continue;
    rows.push_back(row);
    ids.push_back(RowId(number, PositionOfRow(id)));
  }
  std::vector<ColumnPtr> columns = TakeRows(entries, rows)->columns();
  columns.back() = NumberColumn(std::move(ids));
  return arrow::Table::Make(entries.schema(), std::move(columns));
}

Segment Merge(Storage& folder, const IndexLayout& layout, const Options& options, const IndexState& state,
              const Selection& selection) {
  const auto& [first, first_files] = *selection.begin();
  if (selection.size() == 1 && first_files.size() == state.segments[first].files.size()) return state.segments[first];
  SegmentBuilder builder(folder, layout, options);
  std::vector<CoveredFile> files;
  for (const auto& [number, kept] : selection) {
    const Segment& segment = state.segments[number];
    std::vector<int64_t> numbers(segment.files.size(), -1);
    for (const size_t file : kept) {
      numbers[file] = std::ssize(files);
      files.push_back(segment.files[file]);
    }
    const RowSource source = ReadSegment(folder, segment, layout.entry_schema);
    while (const TablePtr entries = source()) builder.Add(Renumber(*entries, numbers));
  }
  return builder.Finish(std::move(files));
}

}  // namespace

bool MergeSegments(Storage& folder, const IndexedTable& table, std::span<const SplitPtr> splits,
                   const IndexLayout& layout, IndexState& state) {
  Selection current;
  std::set<std::string> current_paths;
  for (const std::optional<Cover>& cover : FindCovers(table, splits, state, layout.signature)) {
    if (!cover) continue;
    current[cover->segment].insert(cover->file);
    current_paths.insert(state.segments[cover->segment].files[cover->file].path);
  }
  Selection past;
  for (size_t segment = 0; segment < state.segments.size(); ++segment) {
    const std::vector<CoveredFile>& files = state.segments[segment].files;
    for (size_t file = 0; file < files.size() && state.segments[segment].signature == layout.signature; ++file) {
      const std::string& path = files[file].path;
      if (!current_paths.contains(path) && OpenStorage(CoveredLocation(table, path), table.options)->Exists(""))
        past[segment].insert(file);
    }
  }
  std::vector<Segment> merged;
  for (const Selection* selection : {&past, &current}) {
    if (!selection->empty()) merged.push_back(Merge(folder, layout, table.options, state, *selection));
  }
  const bool is_same = std::ranges::equal(merged, state.segments, {}, &Segment::name, &Segment::name);
  state.segments = std::move(merged);
  return !is_same;
}

}  // namespace lakedex
