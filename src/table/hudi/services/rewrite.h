#pragma once

#include <vector>

#include "lakedex/file_group.h"
#include "shuffle/job.h"
#include "table/hudi/commit/locked_table.h"
#include "table/hudi/commit/transaction.h"
#include "write/core/change.h"
#include "write/core/key_changes.h"

namespace lakedex::hudi {

/// A slice whose rows, logged ones too, go to a new base file.
struct Rewrite {
  FileSlice slice;
  std::vector<int64_t> dropped;  ///< Ascending positions of rows to leave out. The slice must then have no logs.
  bool splices = true;           ///< If not, the file keeps nothing of the old one but its rows.
};

std::vector<Rewrite> RewritesOf(const std::vector<FileSlice>& slices);

/// A commit that carries forward what a writer looks for on the active timeline.
CommitIntent IntentToKeep(const WriteSnapshot& table);

/// One commit of such files. The rows keep their commit times.
Change PlanRewrites(LockedTable& locked, CommitIntent intent, std::vector<Rewrite> rewrites, KeyChanges keys = {});

void AddRewriteJobs(Jobs& jobs);

}  // namespace lakedex::hudi
