#pragma once

#include <string>
#include <vector>

#include "index/state/indexed_table.h"

namespace lakedex::indexes {

/// The folders that may be indexes of a table that lakedex writes, and that need not be Opened().
std::vector<std::string> ListNames(const IndexedTable& table);

/// After a commit, refreshes those of the indexes that leave so much to scan that it pays. Gives a warning for each
/// refresh that fails.
std::vector<std::string> KeepFresh(const IndexedTable& table, const std::vector<std::string>& names);

}  // namespace lakedex::indexes
