#pragma once

#include <vector>

#include "lakedex/commit.h"
#include "write/locked_table.h"
#include "write/settings.h"

namespace lakedex {

/// Runs the compactions that are pending, then folds every log that is left into a new base file.
ServiceResult Compact(LockedTable& table, const WriteSettings& settings);

/// The same for the groups of these slices alone.
ServiceResult CompactGroups(LockedTable& locked, const WriteSettings& settings, const std::vector<FileSlice>& slices);

/// Writes the slice's rows, logged ones too, to the base file at `stat.path`, and fills in the stat's counts.
void CompactSlice(const hudi::Snapshot& table, const FileSlice& slice, const FileSettings& files,
                  hudi::WriteStat& stat);

/// Compacts if enough delta commits have gone by since the last compaction.
void CompactIfDue(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
