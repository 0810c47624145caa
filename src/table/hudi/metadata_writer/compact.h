#pragma once

#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/options/metadata_settings.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/task_context.h"

namespace lakedex::hudi::metadata {

/// Compacts the metadata table if that is due, and then removes the files that are no longer needed.
/// Says whether it did. No write may be unfinished in it.
bool CompactIfDue(const WriteSnapshot& data, const MetadataTable& table, std::string_view running_instant);

/// Leaves the record index with no trace of the keys that were deleted up to the commit `time`. Says whether it changed
/// anything. The caller has the lock.
bool ForgetDeletedKeys(const WriteSnapshot& data, const std::string& time);

/// The same for the values that Spark's indexes have from files that are cleaned, such as their least and greatest.
bool ForgetDeletedFiles(const WriteSnapshot& data);

void AddCompactionJobs(Jobs& jobs);

}  // namespace lakedex::hudi::metadata
