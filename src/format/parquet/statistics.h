#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/parquet/leaf_rows.h"
#include "format/parquet/thrift.h"

namespace lakedex::pq {

/// Exact statistics of a page or a column chunk.
struct Statistics {
  int64_t nulls = 0;
  bool has_values = false;
  bool has_nan = false;  ///< Engines disagree on where NaN sorts, so such a chunk is given no bounds.
  std::string min;
  std::string max;
};

Statistics Measure(const Leaf& leaf, const Values& values, int64_t begin, int64_t end);

/// The statistics of the chunk that has these pages, as the footer holds them.
thrift::Value ChunkStatistics(const Leaf& leaf, std::span<const Statistics> pages);

/// Absent if the pages' values have no order.
std::optional<thrift::Value> ColumnIndex(const Leaf& leaf, std::span<const Statistics> pages);

/// What a stored column index says of one page, unless its bounds may have been shortened.
std::optional<Statistics> ExactPageStatistics(const Leaf& leaf, const thrift::Value& index, size_t page);

}  // namespace lakedex::pq
