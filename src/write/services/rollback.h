#pragma once

#include <string>
#include <vector>

#include "source/hudi/snapshot.h"
#include "write/services/rollback_records.h"

namespace lakedex {

/// Undoes what a pending instant has done so far, unless it has a heartbeat. A compaction keeps its plan.
void RollBackAttempt(const hudi::Snapshot& table, const hudi::Instant& pending);

/// Rolls back the newest write that died, or finishes a rollback that did. False if there is none; if true, `table`
/// is out of date. Writes with a heartbeat, and others' table services, are left alone.
bool RollBackOneDeadWrite(const hudi::Snapshot& table);

/// Throws LostRace if a writer is still running one of the pending instants.
void CheckNothingIsRunning(const hudi::Snapshot& table);

/// Whether RollBackOneDeadWrite() is for this instant.
bool IsDeadWrite(const hudi::Snapshot& table, const hudi::Instant& instant);

/// A dying writer's file may land after the rollback, and would count as committed once the timeline starts after its
/// instant. So our readers are told for good, and for Spark's sake such files are deleted before archiving gets there.
void NoteRolledBack(Storage& table, const std::string& instant);
std::vector<std::string> RolledBackWrites(const hudi::Snapshot& table);
void DeleteLateFiles(const hudi::Snapshot& table, const std::string& instant);

/// Spark would take the hash ring of a replacecommit that has left the timeline for one that succeeded.
void DeleteRings(Storage& table, const UndoneInstant& undone);

}  // namespace lakedex
