#pragma once

#include "lakedex/commit.h"
#include "table/iceberg/write/iceberg_table.h"

/// Takes snapshots out of a table, and deletes the files within its folder that only they needed.
namespace lakedex::iceberg {

/// By the retention of the table and of its branches and tags, or else by that of the options. It also deletes the
/// files of that age that a lakedex writer has left by dying.
ServiceResult ExpireSnapshots(IcebergTable& table, bool dry_run);

/// The same, in a table that lakedex has created, once many snapshots are past their time.
void ExpireIfDue(IcebergTable& table);

/// Throws if ExpireAllButHead() would leave a file of an earlier snapshot.
void CheckCanExpireAll(const WriteSnapshot& table);
ServiceResult ExpireAllButHead(IcebergTable& table, bool dry_run);

}  // namespace lakedex::iceberg
