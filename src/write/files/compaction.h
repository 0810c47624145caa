#pragma once

#include "lakedex/commit.h"
#include "write/core/row_order.h"
#include "write/files/file_table.h"

/// The services that choose files and write their rows anew. The table must be locked, unless it is a dry run.
namespace lakedex {

/// Folds every deletion vector, and joins the small files of each partition.
ServiceResult CompactFiles(FileTable& table, bool dry_run);

/// The part of that which keeps reads and commits from slowing down, at a cost that stays in proportion to the writes.
ServiceResult CompactIfDue(FileTable& table);

/// Sorts the rows of each partition.
ServiceResult ClusterFiles(FileTable& table, const RowOrder& order, bool dry_run);

/// Writes anew each file that may hold values of rows that are gone.
ServiceResult RewriteFilesWithTraces(FileTable& table, bool dry_run);

}  // namespace lakedex
