#pragma once

#include <span>

#include "source/hudi/snapshot.h"
#include "write/options/settings.h"

/// Which commits may leave the active timeline. Each answer is a run from the oldest commit on.
namespace lakedex {

/// By their number and by the names on the timeline alone, which is quick. Unless `at_once`, none until there are more
/// than the maximum.
std::span<const hudi::Instant> SurplusCommits(const hudi::Snapshot& table, const ServiceSettings& policy, bool at_once);

/// Those of `commits` that hold nothing which readers and writers still look for on the active timeline.
std::span<const hudi::Instant> DispensableCommits(const hudi::Snapshot& table, std::span<const hudi::Instant> commits);

}  // namespace lakedex
