#pragma once

#include "source/hudi/snapshot.h"

namespace lakedex {

/// Undoes what a pending instant has done so far, unless it has a heartbeat. A compaction keeps its plan.
void RollBackAttempt(const hudi::Snapshot& table, const hudi::Instant& pending);

/// Rolls back the newest write that died, or finishes a rollback that did. False if there is none; if true, `table`
/// is out of date. Writes with a heartbeat, and others' table services, are left alone.
bool RollBackOneDeadWrite(const hudi::Snapshot& table);

/// Throws LostRace if a writer is still running one of the pending instants.
void CheckNothingIsRunning(const hudi::Snapshot& table);

}  // namespace lakedex
