#include "index/merge_segments.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "index/coverage.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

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

/// An index table's rows name their files, so its segments merge whole and as they are.
Segment MergeTables(const SegmentWorks& works, const IndexState& state, const Selection& selection, Segment about) {
  std::vector<RowSource> runs;
  for (const auto& [number, kept] : selection) {
    runs.push_back(works.store.Read(works.layout, state.segments[number]));
    std::ranges::copy(state.segments[number].files, std::back_inserter(about.files));
  }
  const KeyFunction keys = [&](const arrow::Table& rows) { return LeadingKeys(rows, works.layout.indexed_count); };
  return StoreSegment(works, std::move(about), MergeRuns(std::move(runs), keys));
}

}  // namespace

Segment MergeFiles(const SegmentWorks& works, const IndexState& state, const Selection& selection) {
  const auto& [number_of_first, first_files] = *selection.begin();
  const Segment& first = state.segments[number_of_first];
  if (selection.size() == 1 && (state.table || first_files.size() == first.files.size())) return first;
  Segment about = {.partition = first.partition, .table_location = first.table_location};
  if (state.table) return MergeTables(works, state, selection, std::move(about));
  RowSorter sorter = EntrySorter(works.layout);
  for (const auto& [number, kept] : selection) {
    const Segment& segment = state.segments[number];
    std::vector<int64_t> numbers(segment.files.size(), -1);
    for (const size_t file : kept) {
      numbers[file] = std::ssize(about.files);
      about.files.push_back(segment.files[file]);
    }
    const RowSource source = works.store.Read(works.layout, segment);
    while (const TablePtr entries = source()) sorter.Add(Renumber(*entries, numbers));
  }
  return StoreSegment(works, std::move(about), std::move(sorter).Finish());
}

bool MergeSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state) {
  const IndexedTable& table = works.table;
  // By whether it is of the newest version, then by what the segments must have in common.
  std::map<std::tuple<bool, std::string, std::string>, Selection> selections;
  const auto select = [&](bool is_current, size_t number, size_t file) {
    const Segment& segment = state.segments[number];
    selections[{is_current, segment.partition, state.table ? segment.table_location : ""}][number].insert(file);
  };
  std::set<std::string> current_paths;
  for (const std::optional<Cover>& cover : FindCovers(table, splits, state, works.layout.signature)) {
    if (!cover) continue;
    select(true, cover->segment, cover->file);
    current_paths.insert(state.segments[cover->segment].files[cover->file].path);
  }
  for (size_t segment = 0; segment < state.segments.size() && !state.table; ++segment) {
    const std::vector<CoveredFile>& files = state.segments[segment].files;
    for (size_t file = 0; file < files.size() && state.segments[segment].signature == works.layout.signature; ++file) {
      const std::string& path = files[file].path;
      if (!current_paths.contains(path) && OpenStorage(CoveredLocation(table, path), table.options)->Exists(""))
        select(false, segment, file);
    }
  }
  std::vector<Segment> merged;
  for (const auto& [key, selection] : selections) merged.push_back(MergeFiles(works, state, selection));
  const bool is_same = std::ranges::is_permutation(merged, state.segments, {}, &Segment::name, &Segment::name);
  if (!is_same) state.segments = std::move(merged);
  return !is_same;
}

void MergeSmallSegments(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state) {
  constexpr size_t kManySegments = 8;
  if (state.table || state.segments.size() < kManySegments) return;
  std::map<std::string, std::set<std::pair<int64_t, size_t>>> by_partition;
  for (const std::optional<Cover>& cover : FindCovers(works.table, splits, state, works.layout.signature)) {
    if (cover)
      by_partition[state.segments[cover->segment].partition].emplace(state.segments[cover->segment].size_bytes,
                                                                     cover->segment);
  }
  std::set<std::string> merged;
  for (const auto& [partition, by_size] : by_partition) {
    if (by_size.size() < kManySegments) continue;
    Selection selection;
    for (int64_t bytes = 0; const auto& [size_bytes, number] : by_size) {
      if (by_size.size() - selection.size() <= kManySegments / 2 && size_bytes > bytes) break;
      bytes += size_bytes;
      merged.insert(state.segments[number].name);
      for (size_t file = 0; file < state.segments[number].files.size(); ++file) selection[number].insert(file);
    }
    state.segments.push_back(MergeFiles(works, state, selection));
  }
  std::erase_if(state.segments, [&](const Segment& segment) { return merged.contains(segment.name); });
}

}  // namespace lakedex
