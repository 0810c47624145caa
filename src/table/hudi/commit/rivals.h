#pragma once

#include <string>

#include "table/hudi/snapshot/snapshot.h"
#include "table/hudi/timeline/timeline.h"
#include "write/core/writable_table.h"

/// Optimistic concurrency: a change commits only if no other writer has touched what it relied on. Hudi compares file
/// groups, which lets two writers add the same key; we compare partitions.
namespace lakedex::hudi {

/// Whether all changes to the table meet, wherever their rows are: in its metadata table, or in the names of its logs.
bool ChangesAlwaysMeet(const Snapshot& table);

/// The race is lost if Spark is running a write that could not commit safely after this change.
CommitOutcome CheckRunningRivals(const Snapshot& table, const Timeline& now, const std::string& own,
                                 const ConflictScope& scope);

struct RivalCheck {
  CommitOutcome lost;
  std::string completes_after;  ///< Empty if no other writer has done anything.
};

/// Under the lock, before `instant` completes: whether all that has happened since `table` leaves it valid.
RivalCheck CheckRivalsSince(const Snapshot& table, const std::string& instant, const ConflictScope& scope,
                            bool was_unlocked);

}  // namespace lakedex::hudi
