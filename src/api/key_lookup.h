#pragma once

#include "source/hudi/hudi_source.h"

namespace lakedex {

/// A hudi::SliceNarrower: if the filter lists record keys, it asks the table's write index which file groups hold them.
std::optional<std::string> NarrowByWriteIndex(const hudi::Snapshot& table, const Options& options,
                                              const arrow::Schema& schema, const SplitFilter& filter,
                                              std::vector<FileSlice>& slices);

}  // namespace lakedex
