#pragma once

#include <vector>

#include "format/parquet/file.h"
#include "lakedex/source.h"

/// What a file says of the values of a leaf outside any list, as far as that can be trusted.
namespace lakedex::pq {

ColumnStatistics ChunkBounds(const File& file, const RowGroup& group, int leaf);

struct PageBounds {
  int64_t first_row = 0;  ///< Within the row group.
  int64_t end_row = 0;
  ColumnStatistics statistics;
};

/// Empty if the chunk has no page index.
std::vector<PageBounds> ReadPageBounds(const File& file, const RowGroup& group, int leaf);

}  // namespace lakedex::pq
