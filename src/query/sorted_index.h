#pragma once

#include <optional>
#include <span>
#include <string>

#include "index/probe.h"
#include "index/state/indexed_table.h"

namespace lakedex {

/// An active index that is sorted by the columns `leading`, and holds the columns `held` too. Of several, it takes the
/// one that holds the most. Its covers are not yet found.
std::optional<BoundIndex> FindSortedIndex(const IndexedTable& table, std::span<const std::string> leading,
                                          std::span<const std::string> held = {});

}  // namespace lakedex
