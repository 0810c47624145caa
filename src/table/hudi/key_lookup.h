#pragma once

#include "table/hudi/hudi_source.h"

namespace lakedex::hudi {

/// If the filter lists record keys, or values for which Spark's secondary index has the keys, this drops the slices
/// that the table's write index shows to hold none of them, and gives the index's name. The filter's columns are those
/// of `schema`.
std::optional<std::string> NarrowByWriteIndex(const Snapshot& table, const Options& options,
                                              const arrow::Schema& schema, const SplitFilter& filter,
                                              std::vector<FileSlice>& slices);

}  // namespace lakedex::hudi
