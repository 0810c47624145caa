#pragma once

#include <string>
#include <vector>

#include "index/state/indexed_table.h"

/// Takes out of a table's indexes, wherever they are, the values that the table no longer holds. The table need not be
/// Opened().
namespace lakedex::indexes {

/// After files were cleaned or undone. An index that holds nothing that went with them stays as it is.
void ForgetDeletedFiles(const IndexedTable& table);

/// For a purge: builds the active indexes anew, and deletes the others. Gives their names.
std::vector<std::string> ForgetThePast(const IndexedTable& table, bool dry_run);

}  // namespace lakedex::indexes
