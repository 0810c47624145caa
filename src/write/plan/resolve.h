#pragma once

#include <vector>

#include "lakedex/commit.h"
#include "lakedex/write_index.h"
#include "source/hudi/snapshot.h"
#include "write/plan/task.h"
#include "write/prepare/batch.h"

namespace lakedex {

struct ResolveRules {
  WriteIndexTraits index;
  bool looks_up = true;  ///< False for an insert, whose rows go to the groups named for them unchecked.
  bool skips_stored_keys = false;
  bool logs_new_groups = false;
  /// Merge-on-read: beyond this much to read, rows are logged without a look at the stored ones where that is safe.
  int64_t check_stored_bytes = 0;
};

/// What each row of the batch turns out to be: an update, a delete, a move, an insert, or too late.
struct Resolution {
  std::vector<Task> tasks;
  std::vector<PartitionRows> unplaced;  ///< New rows that any file group of their partition may take.
  std::vector<PartitionRows> kept;      ///< Updates that stay in this partition, though their values name another.
  std::vector<FileSlice> to_compact;  ///< If any: a log cannot say what must happen to these. Compact, and start again.
  Commit counts;
};

/// Compares the batch with the stored rows that the index located. It only reads.
Resolution Resolve(const hudi::Snapshot& table, const Batch& batch, const std::vector<GroupRows>& located,
                   const ResolveRules& rules);

}  // namespace lakedex
