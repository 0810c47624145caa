#pragma once

#include "source/hudi/snapshot.h"

namespace lakedex {

/// Undoes what a pending instant has done so far, unless Spark shows signs of life on it. A compaction keeps its plan.
void RollBackAttempt(const hudi::Snapshot& table, const hudi::Instant& pending);

/// Rolls back the newest write that died, or finishes a rollback that did. False if there is none; if true, `table`
/// is out of date. Under the table's lock, any pending write of ours is dead. Others' table services are left alone.
bool RollBackOneDeadWrite(const hudi::Snapshot& table);

/// Throws if Spark is still running one of the pending instants.
void CheckNothingIsRunning(const hudi::Snapshot& table);

}  // namespace lakedex
