#pragma once

#include <string>

#include "table/hudi/snapshot/snapshot.h"

/// The caller has the table's lock.
namespace lakedex::hudi {

/// Stores the recent inventory anew if it is far behind. Another engine's table gets one once we have archived it.
void KeepInventory(const Snapshot& table);

/// Before the commits up to `start` are archived, stores the inventory of that commit.
void StoreOldestInventory(const Snapshot& table, const std::string& start);

}  // namespace lakedex::hudi
