#include "query/sorted_index.h"

#include <algorithm>

namespace lakedex {

std::optional<BoundIndex> FindSortedIndex(const IndexedTable& table, std::span<const std::string> leading,
                                          std::span<const std::string> held) {
  const auto paths_of = [&](std::span<const std::string> names) {
    std::vector<ColumnPath> paths;
    for (const std::string& name : names) paths.push_back(FindDottedColumn(*table.snapshot->schema(), name).path);
    return paths;
  };
  const std::vector<ColumnPath> order = paths_of(leading);
  const std::vector<ColumnPath> others = paths_of(held);
  const std::shared_ptr<Storage> home = IndexHome(table);
  std::optional<BoundIndex> best;
  for (const std::string& name : home ? home->ListNames("") : std::vector<std::string>()) {
    try {
      const std::optional<IndexState> state = LoadIndexState(*home->Child(name));
      if (!state || state->is_dropped || state->indexed_count < std::ssize(order)) continue;
      BoundIndex index = {home->Child(name), *state, IndexLayout(*state, *table.snapshot)};
      const IndexLayout& layout = index.layout;
      const bool fits =
          index.is_sorted() &&
          std::ranges::equal(order, std::span(layout.columns).first(order.size()), {}, {}, &expr::Column::path) &&
          std::ranges::all_of(others, [&](const ColumnPath& path) { return layout.Find(path) >= 0; });
      if (fits && (!best || layout.columns.size() > best->layout.columns.size())) best.emplace(std::move(index));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an unusable index is no candidate.
    }
  }
  return best;
}

}  // namespace lakedex
