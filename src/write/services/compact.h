#pragma once

#include <vector>

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"
#include "write/tasks/table_site.h"

namespace lakedex {

/// Runs the compactions that are pending, then folds every log that is left into a new base file.
ServiceResult Compact(LockedTable& table, const WriteSettings& settings);

/// The same for the groups of these slices alone.
ServiceResult CompactGroups(LockedTable& locked, const WriteSettings& settings, const std::vector<FileSlice>& slices);

/// Writes the rows of each slice, logged ones too, to a new base file, in one commit at `time`.
void CommitRewrite(const hudi::Snapshot& table, const WriteSettings& settings, const std::vector<FileSlice>& slices,
                   std::string_view action, const std::string& time, hudi::CommitMetadata commit);

void AddCompactionJobs(Jobs& jobs);

/// Compacts if enough delta commits have gone by since the last compaction.
void CompactIfDue(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
