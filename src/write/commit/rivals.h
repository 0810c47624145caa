#pragma once

#include <functional>
#include <set>
#include <string>

#include "lakedex/error.h"
#include "source/hudi/snapshot.h"

/// Optimistic concurrency: a change commits only if no other writer has touched what it relied on. Hudi compares file
/// groups, which lets two writers add the same key; we compare partitions.
namespace lakedex {

/// A conflict that may be gone at the next attempt.
class LostRace : public Error {
 public:
  LostRace(const hudi::Snapshot& table, std::string_view cause);
};

/// Calls `attempt` until it throws no LostRace, or the lock options allow no more waiting. It is told if it has lost
/// before, and should then keep the lock throughout.
void RetryLostRaces(const Storage& table, const std::function<void(bool has_lost)>& attempt);

/// What a change reads and writes.
struct Reach {
  bool is_whole_table = false;
  std::set<std::string> partitions;
  bool adds_keys = false;
};

/// Whether all changes to the table meet, wherever their rows are: in its metadata table, or in the names of its logs.
bool ChangesAlwaysMeet(const hudi::Snapshot& table);

/// Throws LostRace if Spark is running a write that could not commit safely after this change.
void CheckRunningRivals(const hudi::Snapshot& table, const hudi::Timeline& now, const Reach& reach);

/// Under the lock, before `instant` completes: throws unless all that has happened since `table` leaves it valid.
/// Gives a time that it must complete after.
std::string CheckRivalsSince(const hudi::Snapshot& table, const std::string& instant, const Reach& reach,
                             bool was_unlocked);

}  // namespace lakedex
