#include "table/hudi/services/keep_inventory.h"

#include <algorithm>

#include "source/file_slices.h"
#include "table/hudi/files/inventory.h"
#include "table/hudi/snapshot/history.h"

namespace lakedex::hudi {
namespace {

void AddFilesAt(const Snapshot& table, const FileGroup& group, const std::string& time,
                std::vector<FileChange>& files) {
  const auto after = std::ranges::upper_bound(group.slices, time, {}, &FileSlice::instant);
  if (const auto replaced_at = table.ReplacedAt(group);
      after == group.slices.begin() || (replaced_at && *replaced_at <= time))
    return;
  for (const DataFile& file : FilesOf(*(after - 1))) {
    // The name of a log of version 6 does not show its commit.
    const bool is_undated = table.config().is_version_6() && NameOf(file.path).starts_with('.');
    if (!is_undated && file.instant <= time) files.push_back({.partition = group.partition, .path = file.path});
  }
}

/// The archive may have lost the commits that wrote the oldest files, so a listing adds those.
Inventory FirstInventory(const Snapshot& table, const std::string& through) {
  Inventory inventory = Inventory::OfHistory(table.storage(), table.config(), table.timeline(), through);
  if (HasWholeTimeline(table)) return inventory;
  CommitMetadata listed;
  const std::vector<std::string> partitions = table.Partitions();
  table.SlicesOf(partitions);  // It lists them side by side.
  for (const std::string& partition : partitions) {
    for (const FileGroup& group : table.StoredGroups(partition)) AddFilesAt(table, group, through, listed.stats);
  }
  inventory.Add(listed);
  return inventory;
}

}  // namespace

void KeepInventory(const Snapshot& table) {
  if (!table.config().is_ours() && !table.inventory()) return;
  const std::string known = table.inventory() ? table.inventory()->through() : "";
  std::string through;
  size_t later_commits = 0;
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_write() || instant.time <= known) continue;
    if (!instant.is_completed()) break;
    through = instant.time;
    ++later_commits;
  }
  if (later_commits < Inventory::kRecentCommits) return;
  Inventory inventory = table.inventory() ? *table.inventory() : FirstInventory(table, through);
  inventory.Advance(table.timeline(), through);
  inventory.Store(table.storage(), Inventory::kRecentPath);
}

void StoreOldestInventory(const Snapshot& table, const std::string& start) {
  std::optional<Inventory> inventory = Inventory::Load(table.storage(), Inventory::kOldestPath, table.timeline());
  if (!inventory || inventory->through() > start) inventory = FirstInventory(table, start);
  inventory->Advance(table.timeline(), start);
  inventory->Store(table.storage(), Inventory::kOldestPath);
  // It would be of no more use, and a purge must leave no name of a partition in it.
  if (!table.inventory() || table.inventory()->through() < start) table.storage().Delete(Inventory::kRecentPath);
}

}  // namespace lakedex::hudi
