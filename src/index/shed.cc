#include "index/shed.h"

#include <algorithm>
#include <map>
#include <set>

#include "index/coverage.h"
#include "index/merge_segments.h"
#include "storage/open/open.h"

namespace lakedex {

bool HoldsDeletedValues(const IndexedTable& table, std::span<const SplitPtr> splits, const IndexState& state,
                        const IndexLayout* layout) {
  const auto loses_values = [&](const SpliceStep& step) {
    return !step.deleted.empty() || std::ranges::any_of(TopLevelColumns(*layout), [&](int column) {
      return step.changed.contains(table.snapshot->schema()->field(column)->name());
    });
  };
  std::set<std::pair<size_t, size_t>> still_true;
  for (const std::optional<Cover>& cover :
       FindCovers(table, splits, state, layout != nullptr ? layout->signature : "")) {
    if (cover && std::ranges::none_of(cover->steps, loses_values)) still_true.emplace(cover->segment, cover->file);
  }
  std::map<std::string, std::vector<std::string>> names_by_folder;
  for (size_t segment = 0; segment < state.segments.size(); ++segment) {
    for (size_t file = 0; file < state.segments[segment].files.size(); ++file) {
      if (still_true.contains({segment, file})) continue;
      const std::string location = CoveredLocation(table, state.segments[segment].files[file].path);
      const auto [folder, is_new] = names_by_folder.try_emplace(std::string(ParentOf(location)));
      if (is_new) folder->second = OpenStorage(folder->first, table.options)->ListNames("");
      if (!std::ranges::binary_search(folder->second, NameOf(location))) return true;
    }
  }
  return false;
}

void ShedOtherFiles(const SegmentWorks& works, std::span<const SplitPtr> splits, IndexState& state) {
  std::map<size_t, std::set<size_t>> kept;
  for (const std::optional<Cover>& cover : FindCovers(works.table, splits, state, works.layout.signature)) {
    if (cover && cover->steps.empty()) kept[cover->segment].insert(cover->file);
  }
  std::vector<Segment> segments;
  for (const auto& [segment, files] : kept) {
    // The rows of an index table cannot be picked by file.
    if (!state.table || files.size() == state.segments[segment].files.size())
      segments.push_back(MergeFiles(works, state, {{segment, files}}));
  }
  state.segments = std::move(segments);
}

}  // namespace lakedex
