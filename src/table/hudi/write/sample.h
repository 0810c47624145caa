#pragma once

#include <cstdint>
#include <vector>

#include "base/columns.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

struct SliceSample {
  FileSlice slice;
  TablePtr rows;  ///< Never empty.
};

/// The slices of a few partitions from all over the table.
std::vector<FileSlice> SampleSlices(const Snapshot& table);

/// The first stored rows of a few slices from all over the table, to learn how it was written.
std::vector<SliceSample> SampleRows(const Snapshot& table, const SchemaPtr& columns, int64_t rows_per_slice);

}  // namespace lakedex::hudi
