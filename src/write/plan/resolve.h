#pragma once

#include <vector>

#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "write/core/batch.h"
#include "write/core/group_changes.h"
#include "write/plan/match.h"
#include "write/prepare/batch_rules.h"

namespace lakedex {

/// What each row of the batch turns out to be: an update, a delete, a move, an insert, or too late.
struct Resolution {
  std::vector<GroupChanges> groups;
  std::vector<PartitionRows> unplaced;  ///< New rows that any file group of their partition may take.
  std::vector<PartitionRows> kept;      ///< Updates that stay in this partition, though their values name another.
  std::vector<GroupChange> reindexed;   ///< Keys that stay where they are, and that an index must be told of again.
  std::vector<FileSlice> to_compact;    ///< See WritePlan.
  bool repeats_keys = false;
  bool needs_whole_rows = false;  ///< Some partial row must be completed, so nothing else here counts.
  Commit counts;
  LedgerEdit ledger;
};

/// Decides the fate of each row. It reads nothing. The rows that `is_late`, if that is given, are not inserted.
Resolution Resolve(const BatchRules& rules, const Batch& batch, const Matches& matches,
                   const std::vector<bool>& is_late = {});

}  // namespace lakedex
