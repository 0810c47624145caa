#include "index/forget.h"

#include <optional>

#include "base/errors.h"
#include "index/coverage.h"
#include "index/describe.h"
#include "index/homes.h"
#include "index/life_cycle.h"
#include "index/stores/segment_store.h"

namespace lakedex::indexes {
namespace {

/// Whether the folder has an index that can be read. If not, what is there is deleted: it serves no query, and may
/// hold any value.
bool KeepIfReadable(const HomedIndex& index) {
  const std::shared_ptr<Storage> folder = IndexHome(index.table)->Child(index.name);
  try {
    if (LoadIndexState(*folder)) return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    Drop(index.table, index.name, /*purge=*/true);
    return false;
  }
  // A build that died has left segments and no log. One that is running has the lock.
  const std::unique_ptr<StorageLock> lock = folder->Lock();
  if (LoadIndexState(*folder)) return true;
  OpenSegmentStore(*folder, {})->Destroy();
  return false;
}

}  // namespace

void ForgetDeletedFiles(const IndexedTable& table) {
  for (const HomedIndex& index : IndexesAnywhere(table)) {
    if (IndexHome(index.table)->Child(index.name)->Exists("log")) ShedDeletedFiles(index.table.Opened(), index.name);
  }
}

std::vector<std::string> ForgetThePast(const IndexedTable& table, bool dry_run) {
  std::vector<std::string> names;
  for (const HomedIndex& index : IndexesAnywhere(table)) {
    const std::shared_ptr<Storage> folder = IndexHome(index.table)->Child(index.name);
    if (dry_run && folder->Exists("log")) names.push_back(index.name);
    if (dry_run || !KeepIfReadable(index)) continue;
    names.push_back(index.name);
    const IndexedTable newest = index.table.Opened();
    if (DescribeIndex(newest, {}, *folder, *LoadIndexState(*folder)).state != "active") {
      Drop(newest, index.name, /*purge=*/true);
      continue;
    }
    Refresh(newest, index.name, RefreshMode::kFull, nullptr);
    Vacuum(newest, index.name);
  }
  return names;
}

}  // namespace lakedex::indexes
