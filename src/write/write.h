#pragma once

#include <string>
#include <vector>

#include "format/text/input_rows.h"
#include "index/state/indexed_table.h"
#include "lakedex/commit.h"
#include "lakedex/input.h"
#include "lakedex/scan.h"
#include "write/batch_write.h"
#include "write/core/settings.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write/core/write_input.h"

namespace lakedex {

/// Writes the rows in one commit, and then runs the upkeep that is due. A dry run takes no lock, and only counts.
Commit WriteRows(WritableTable& table, const Input& rows, bool dry_run = false);

/// The same for rows that are computed from the table. The lock is kept from then until the commit.
Commit WriteLocked(WritableTable& table, const RowsForTable& rows, bool dry_run = false);

/// The rows that a scan of the newest version finds, with their addresses, in memory or in the spill folder.
InputRows ScanMatches(const IndexedTable& table, ScanOptions options);

/// Deletes the rows that a scan of `scanned`, which is the same table, finds. The operation must be delete.
Commit DeleteMatches(WritableTable& table, const IndexedTable& scanned, const Where& where, bool dry_run = false);

/// The rows of a file or in memory. A reader must have been read before, by InputRows::Of().
InputRows ReadInput(const Input& input, const WritableSnapshot& table);

/// What a reader of text files must know of the table.
InputTarget TargetOf(const WritableSnapshot& table);

/// Rows as the settings take them: whole, or partial with their omissions as gap columns.
WriteInput AsWriteInput(InputRows rows, const WriteSettings& settings);

/// The stored columns that a scan must give beside a row's address, since they hold its key.
std::vector<std::string> KeyColumnsOf(const TableShape& shape);

}  // namespace lakedex
