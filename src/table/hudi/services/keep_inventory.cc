#include "table/hudi/services/keep_inventory.h"

#include <algorithm>

#include "table/hudi/files/inventory.h"
#include "table/hudi/snapshot/history.h"

namespace lakedex::hudi {
namespace {

/// The archive may have lost the commits that wrote the oldest files, so a listing adds those.
Inventory FirstInventory(const Snapshot& table, const std::string& through) {
  Inventory inventory = Inventory::OfHistory(table.storage(), table.config(), table.timeline(), through);
  if (HasWholeTimeline(table)) return inventory;
  CommitMetadata listed;
  for (const FileSlice& slice : table.AllSlices()) {
    if (slice.base && slice.instant <= through)
      listed.stats.push_back({.partition = slice.partition, .path = slice.base->path});
    // The name of a log of version 6 does not show its commit.
    for (const DataFile& log : table.config().is_version_6() ? std::vector<DataFile>() : slice.logs) {
      if (log.instant <= through) listed.stats.push_back({.partition = slice.partition, .path = log.path});
    }
  }
  inventory.Add(listed);
  return inventory;
}

}  // namespace

void KeepInventory(const Snapshot& table, const std::string& at_least_through) {
  if (!table.config().is_ours()) return;
  const std::string known = table.inventory() ? table.inventory()->through() : "";
  std::string through;
  size_t later_commits = 0;
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_write() || instant.time <= known) continue;
    if (!instant.is_completed()) break;
    through = instant.time;
    ++later_commits;
  }
  if (through.empty() || (later_commits < Snapshot::kRecentCommits && known >= at_least_through)) return;
  Inventory inventory = table.inventory() ? *table.inventory() : FirstInventory(table, through);
  inventory.Advance(table.timeline(), through);
  inventory.Store(table.storage());
}

}  // namespace lakedex::hudi
