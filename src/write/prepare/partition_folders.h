#pragma once

#include <vector>

#include "lakedex/write_index.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// Gives a partition the folder that it has already, if another writer escaped its value differently.
void ReuseStoredFolders(const hudi::Snapshot& table, std::vector<PartitionRows>& partitions);

/// Throws, naming a row, for a partition path that would leave the table or that readers would not find.
void CheckPartitionFolders(const hudi::Snapshot& table, const std::vector<PartitionRows>& partitions);

}  // namespace lakedex
