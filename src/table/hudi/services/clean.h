#pragma once

#include <span>
#include <string>
#include <vector>

#include "lakedex/commit.h"
#include "table/hudi/commit/locked_table.h"
#include "table/hudi/options/settings.h"

namespace lakedex::hudi {

/// The commits that need not stay readable, from the oldest on. None if the policy counts file versions.
std::span<const Instant> ExpiredCommits(const Snapshot& table, const ServiceSettings& policy);

/// Throws, asking for it, if the table is another engine's and its retention is not known.
void CheckKnowsRetention(const LockedTable& table);

/// Has the secondary indexes drop the values that only deleted files held.
void ForgetInIndexes(const WriteSnapshot& table);

/// Deletes what only unreadable versions need of the ledger. Unless it `is_thorough`, it may leave some for later.
void PruneLedger(const WriteSnapshot& table, bool is_thorough);

/// Deletes the file versions that the policy no longer retains, after finishing any clean that died.
ServiceResult Clean(LockedTable& table);

/// The same after a write: it lists only the partitions where a version may just have expired.
void CleanIfDue(LockedTable& table);

/// The same for the partitions where these commits superseded a file. If it says true, `commits` are gone from memory.
bool CleanAfter(LockedTable& table, std::span<const Instant> commits);

/// Deletes `paths`, which the newest commit does not need, and each partition in which that has no file group.
void CleanAllButNewest(LockedTable& locked, const std::vector<std::string>& paths);

}  // namespace lakedex::hudi
