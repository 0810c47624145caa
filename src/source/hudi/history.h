#pragma once

#include <string_view>
#include <vector>

#include "lakedex/commit.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

/// The completed instants of the active timeline, oldest first.
std::vector<HistoryEntry> History(const Snapshot& table);
/// The same, after those that the archive holds. Of a thinned one, only the times and the action are known.
std::vector<HistoryEntry> WholeHistory(const Snapshot& table);

/// Whether a commit before `end` may have stored a key for the second time, as an insert does that meets a stored one.
bool MayRepeatKeys(const Snapshot& table, std::string_view end = "~");

}  // namespace lakedex::hudi
