#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "index/state/indexed_table.h"

namespace lakedex {

/// Table::Changes(), as a snapshot whose rows are in memory or in the spill folder.
std::shared_ptr<const SourceSnapshot> FindChanges(const IndexedTable& table, const Version& since,
                                                  const std::optional<Version>& until, std::vector<std::string> key);

}  // namespace lakedex
