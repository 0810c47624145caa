#pragma once

#include <span>
#include <string>
#include <vector>

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"

namespace lakedex {

/// The commits that need not stay readable, from the oldest on. None if the policy counts file versions.
std::span<const hudi::Instant> ExpiredCommits(const hudi::Snapshot& table, const ServiceSettings& policy);

/// Deletes the file versions that the policy no longer retains, after finishing any clean that died.
ServiceResult Clean(LockedTable& table, const WriteSettings& settings);

/// The same after a write: it lists only the partitions where a version may just have expired.
void CleanIfDue(LockedTable& table, const WriteSettings& settings);

/// The same for the partitions where these commits superseded a file. If it says true, `commits` are gone from memory.
bool CleanAfter(LockedTable& table, const WriteSettings& settings, std::span<const hudi::Instant> commits);

/// Deletes `paths`, which the newest commit does not need, and each partition in which that has no file group.
void CleanAllButNewest(LockedTable& locked, const WriteSettings& settings, const std::vector<std::string>& paths);

}  // namespace lakedex
