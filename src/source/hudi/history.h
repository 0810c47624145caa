#pragma once

#include <vector>

#include "lakedex/commit.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

/// The completed instants of the active timeline, oldest first.
std::vector<HistoryEntry> History(const Snapshot& table);

}  // namespace lakedex::hudi
