#pragma once

#include <vector>

#include "lakedex/source.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// Drops the slices in which the metadata table's column statistics leave no room for a match, so that their files
/// are not opened. The filter's columns are those of `schema`.
void NarrowByStatistics(const Snapshot& table, const arrow::Schema& schema, const SplitFilter& filter,
                        std::vector<FileSlice>& slices);

}  // namespace lakedex::hudi
