#pragma once

#include <string>
#include <vector>

#include "table/delta/write/write_snapshot.h"

namespace lakedex::delta {

inline constexpr std::string_view kLastCheckpointPath = "_delta_log/_last_checkpoint";

/// Before this time, a removed file is no longer kept for older versions.
int64_t RetainedSince(const WriteSnapshot& table, const Options& properties);

/// One Parquet file for the table's version, and the note that leads readers to it.
void WriteCheckpoint(const WriteSnapshot& table, bool keeps_tombstones);

/// Deletes the commits and the checkpoints that only versions beyond the log's retention need. Gives those versions.
std::vector<std::string> DeleteExpiredLog(const WriteSnapshot& table, bool dry_run);

/// Makes every version before the table's own unreadable, which must have a checkpoint. Gives how many there were.
int64_t EraseEarlierLog(const WriteSnapshot& table, bool dry_run);

}  // namespace lakedex::delta
