#pragma once

#include <string>

#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// On a table that lakedex created, stores the inventory anew if it is far behind, or lacks the commit
/// `at_least_through`. The caller has the lock.
void KeepInventory(const Snapshot& table, const std::string& at_least_through = "");

}  // namespace lakedex::hudi
