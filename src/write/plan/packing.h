#pragma once

#include <vector>

#include "source/hudi/snapshot.h"
#include "write/options/settings.h"
#include "write/plan/task.h"
#include "write/prepare/batch.h"
#include "write/services/plans.h"

namespace lakedex {

struct PackingRules {
  FileSettings files;
  bool fills_small_files = true;
  bool to_logs = false;
  GroupSet busy_groups;  ///< A pending service has them.
};

/// How large one of the unplaced rows will be in a file.
double EstimateRowBytes(const Batch& batch, const std::vector<PartitionRows>& unplaced, const FileSettings& settings);

/// Gives the unplaced rows to the small file groups of their partition, and the rest to new groups of the target size.
void PackInserts(const hudi::Snapshot& table, const PackingRules& rules, WriteOutline& outline);

}  // namespace lakedex
