#pragma once

#include <string>
#include <vector>

#include "source/hudi/timeline/timeline.h"

/// What a rollback and a restore put on the timeline. `paths` are within the table.
namespace lakedex {

/// The instant that is undone, with its action as the table's files name it.
struct UndoneInstant {
  std::string time;
  std::string action;
};

std::string RollbackPlanFile(const Storage& table, const UndoneInstant& target, const std::vector<std::string>& paths);
std::string RollbackResultFile(const Storage& table, const std::string& time, const UndoneInstant& target,
                               const std::vector<std::string>& paths);
Json RollbackResultSchema();
UndoneInstant TargetOf(const hudi::Timeline& timeline, const hudi::Instant& rollback);

std::string RestorePlanFile(const std::string& savepoint, const std::vector<UndoneInstant>& targets);
std::string RestoreResultFile(const std::string& time, const std::vector<UndoneInstant>& targets);
/// Spark gives no sign of life while it restores, so only a restore of ours is known to be dead.
bool IsOurRestore(const hudi::Timeline& timeline, const hudi::Instant& restore);
std::vector<UndoneInstant> TargetsOf(const hudi::Timeline& timeline, const hudi::Instant& restore);

}  // namespace lakedex
