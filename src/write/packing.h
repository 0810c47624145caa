#pragma once

#include <vector>

#include "source/hudi/snapshot.h"
#include "write/batch.h"
#include "write/services/plans.h"
#include "write/settings.h"
#include "write/task.h"

namespace lakedex {

struct PackingRules {
  FileSettings files;
  bool fills_small_files = true;
  bool to_logs = false;
  GroupSet busy_groups;  ///< A pending service has them.
};

/// Gives new rows to the small file groups of their partition, and the rest to new groups of the target size.
void PackInserts(const hudi::Snapshot& table, const Batch& batch, const std::vector<PartitionRows>& inserts,
                 const PackingRules& rules, std::vector<Task>& tasks);

}  // namespace lakedex
