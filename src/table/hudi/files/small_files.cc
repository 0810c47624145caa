#include "table/hudi/files/small_files.h"

#include <algorithm>
#include <ranges>

#include "table/hudi/files/inventory.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {
namespace {

/// Adds the last `count` files in a folder whose names end so.
void AddLast(const Storage& table, const std::string& folder, std::string_view ending, size_t count,
             std::vector<std::string>& paths) {
  const std::vector<std::string> names = table.ListNames(folder);
  for (const std::string& name : std::views::reverse(names)) {
    if (!name.ends_with(ending) || name.starts_with('.')) continue;
    if (count-- == 0) break;
    paths.push_back(JoinPath(folder, name));
  }
}

/// Version 6 has no folder of its own for it.
std::string UsualTimeline(const Storage& table, const std::string& meta_folder) {
  const std::string folder = JoinPath(meta_folder, "timeline");
  return table.ListNames(folder).empty() ? meta_folder : folder;
}

}  // namespace

std::vector<std::string> SmallFilesOfTable(const Storage& table, bool is_for_writer) {
  std::vector<std::string> paths;
  if (!table.is_remote()) return paths;
  const std::string meta(kMetaFolder);
  const std::string timeline = UsualTimeline(table, meta);
  AddLast(table, meta, ".properties", SIZE_MAX, paths);
  AddLast(table, meta, NameOf(Inventory::kRecentPath), 1, paths);
  // A writer also looks at the commits that cleaning no longer retains.
  AddLast(table, timeline, "commit", Inventory::kRecentCommits + (is_for_writer ? 3 : 0), paths);
  if (!is_for_writer) return paths;
  AddLast(table, timeline, ".clean", 1, paths);
  AddLast(table, kLedgerFolder, ".manifest", 1, paths);
  std::ranges::move(SmallFilesOfMetadataTable(table), std::back_inserter(paths));
  return paths;
}

std::vector<std::string> SmallFilesOfMetadataTable(const Storage& table) {
  constexpr size_t kMostCommits = 50;
  const std::string folder = JoinPath(kMetaFolder, "metadata");
  std::vector<std::string> paths;
  if (!table.is_remote() || !table.Exists(folder)) return paths;
  const std::string meta = JoinPath(folder, kMetaFolder);
  AddLast(table, meta, ".properties", 1, paths);
  AddLast(table, JoinPath(kMetaFolder, ".index_defs"), ".json", 1, paths);
  const std::string marker = JoinPath(JoinPath(folder, "record_index"), kPartitionMarker);
  if (!table.Exists(marker)) return paths;
  paths.push_back(marker);
  AddLast(table, UsualTimeline(table, meta), "commit", kMostCommits, paths);
  return paths;
}

}  // namespace lakedex::hudi
