#include "index/freshness.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "index/life_cycle.h"
#include "index/probe.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::indexes {
namespace {

std::shared_ptr<Storage> HomeOf(const IndexedTable& table) {
  if (table.options.contains(kIndexLocationOption)) return IndexHome(table);
  return OpenStorage(table.location, table.options)->Child(JoinPath(kLakedexFolder, "indexes"));
}

bool IsRefreshDue(const IndexedTable& table, std::span<const SplitPtr> splits, BoundIndex index) {
  constexpr double kStaleShare = 0.1;
  constexpr double kLeastStaleBytes = 1 << 20;
  constexpr int kManyFiles = 16;
  index.covers = FindCovers(table, splits, index.state, index.layout.signature);
  std::vector<int> tested(index.layout.indexed_count);
  std::iota(tested.begin(), tested.end(), 0);
  const std::vector<Drift> drifts = index.Drifts(*table.snapshot->schema(), tested, {});
  double all_bytes = 0;
  double stale_bytes = 0;
  for (size_t i = 0; i < splits.size(); ++i) {
    const auto bytes = static_cast<double>(splits[i]->file().size_bytes);
    const std::optional<Cover>& cover = index.covers[i];
    all_bytes += bytes;
    if (!cover) stale_bytes += bytes;
    if (cover && !cover->steps.empty())
      stale_bytes += bytes * static_cast<double>(CountOf(drifts[i].Untested())) /
                     static_cast<double>(cover->steps.back().rows + 1);
  }
  const auto is_uncovered = [](const std::optional<Cover>& cover) { return !cover; };
  return stale_bytes >= std::max(kLeastStaleBytes, kStaleShare * all_bytes) ||
         std::ranges::count_if(index.covers, is_uncovered) >= kManyFiles;
}

/// Absent for one that its user rebuilds, as in Hive, and for one that queries cannot use either.
std::optional<BoundIndex> LoadSelfKeeping(const IndexedTable& table, const std::shared_ptr<Storage>& folder) {
  try {
    const std::optional<IndexState> state = LoadIndexState(*folder);
    if (!state || state->is_dropped || state->table || (state->table_version.empty() && state->segments.empty()))
      return std::nullopt;
    return BoundIndex{folder, *state, IndexLayout(*state, *table.snapshot)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> ListNames(const IndexedTable& table) {
  try {
    return HomeOf(table)->ListNames("");
  } catch (const Error&) {
    return {};  // The right to write a table need not include that to list this folder.
  }
}

std::vector<std::string> KeepFresh(const IndexedTable& table, const std::vector<std::string>& names) {
  std::vector<std::string> warnings;
  IndexedTable newest;
  std::vector<SplitPtr> splits;
  for (const std::string& name : names) {
    try {
      if (!newest.snapshot) {
        const IndexedTable opened = table.Opened();
        splits = AllFileSplits(opened);
        newest = opened;
      }
      const std::optional<BoundIndex> index = LoadSelfKeeping(newest, HomeOf(table)->Child(name));
      // A write does not wait for a build that is under way.
      if (!index || !IsRefreshDue(newest, splits, *index) || !index->folder->TryLock(".lock")) continue;
      Refresh(newest, name, RefreshMode::kIncremental, nullptr);
    } catch (...) {
      warnings.push_back(
          fmt::format("the write is committed, but the index '{}' was not refreshed; the next write tries again: {}",
                      name, CurrentError(ErrorKind::kIo).what()));
    }
  }
  return warnings;
}

}  // namespace lakedex::indexes
