#include "write/commit/locked_table.h"

#include "write/commit/table_lock.h"
#include "write/services/rollback.h"

namespace lakedex {

LockedTable::LockedTable(std::shared_ptr<Storage> folder, const std::optional<hudi::TableConfig>& new_config) {
  if (!new_config && !folder->Exists("")) hudi::FailNoTable(*folder);
  lock_ = LockTable(*folder);
  is_stored_ = !new_config || hudi::TableConfig::Load(*folder).has_value();
  snapshot_ = is_stored_ ? hudi::Snapshot::Open(std::move(folder))
                         : std::make_shared<hudi::Snapshot>(std::move(folder), *new_config);
  snapshot_->config().CheckWritable(snapshot_->storage());
}

LockedTable LockedTable::ToLookAt(std::shared_ptr<Storage> folder) {
  LockedTable table;
  table.snapshot_ = hudi::Snapshot::Open(std::move(folder));
  table.snapshot_->config().CheckWritable(table.snapshot_->storage());
  return table;
}

void LockedTable::Store() {
  if (!is_stored_) snapshot_->config().Store(snapshot_->storage());
  is_stored_ = true;
}

void LockedTable::Refresh() { snapshot_ = hudi::Snapshot::Open(snapshot_->shared_storage()); }

void LockedTable::Recover() {
  while (RollBackOneDeadWrite(*snapshot_)) Refresh();
  DeleteDeadHeartbeats(snapshot_->storage());
}

void LockedTable::Unlock() { lock_.reset(); }

void LockedTable::Relock() { lock_ = LockTable(snapshot_->storage()); }

}  // namespace lakedex
