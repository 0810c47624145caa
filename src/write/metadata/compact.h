#pragma once

#include "source/hudi/metadata/metadata_table.h"
#include "write/metadata/wishes.h"
#include "write/tasks/table_site.h"

namespace lakedex::metadata {

/// Compacts the metadata table if that is due, and then removes the files that are no longer needed.
/// Says whether it did. No write may be unfinished in it.
bool CompactIfDue(const hudi::MetadataTable& table, const Wishes& wishes, std::string_view running_instant);

void AddCompactionJobs(Jobs& jobs);

}  // namespace lakedex::metadata
