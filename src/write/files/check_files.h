#pragma once

#include "lakedex/check.h"
#include "write/files/file_table.h"

namespace lakedex {

/// Finds missing and damaged files, doubled keys, and a key index that disagrees with the files.
CheckReport CheckFiles(const FileSnapshot& table);

/// The same, and mends what it can. The table must be locked, and its operation must be delete.
CheckReport RepairFiles(FileTable& table, bool mends_rows);

}  // namespace lakedex
