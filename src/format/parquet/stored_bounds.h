#pragma once

#include <optional>
#include <span>
#include <vector>

#include "format/parquet/file.h"
#include "lakedex/source.h"

/// What a file says of the values of a leaf outside any list, as far as that can be trusted.
namespace lakedex::pq {

ColumnStatistics ChunkBounds(const File& file, const RowGroup& group, int leaf);

/// What is unknown is null or absent. The bounds leave out nulls, and a NaN makes them unknown.
struct LeafSummary {
  ScalarPtr min;
  ScalarPtr max;
  std::optional<int64_t> nulls;
  int64_t size_bytes = 0;
};

/// `chunks` are the footer's descriptions of the leaf in each row group.
LeafSummary SummarizeChunks(const Leaf& leaf, std::span<const thrift::Value* const> chunks);

struct PageBounds {
  int64_t first_row = 0;  ///< Within the row group.
  int64_t end_row = 0;
  ColumnStatistics statistics;
};

/// Empty if the chunk has no page index.
std::vector<PageBounds> ReadPageBounds(const File& file, const RowGroup& group, int leaf);

}  // namespace lakedex::pq
