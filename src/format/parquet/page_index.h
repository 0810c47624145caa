#pragma once

#include <optional>
#include <vector>

#include "format/parquet/file.h"

namespace lakedex::pq {

/// A chunk's offset index or column index, by the footer fields that locate it.
std::optional<thrift::Value> ReadPageIndex(const File& file, const thrift::Value& chunk, int16_t at_field,
                                           int16_t bytes_field);

struct PagePlace {
  int64_t first_row = 0;  ///< Within the row group.
  int64_t rows = 0;
  ByteRange range;
};

/// A chunk's data pages, which cover its row group; empty if it has no offset index or no rows.
std::vector<PagePlace> ReadPagePlaces(const File& file, const RowGroup& group, int leaf);

}  // namespace lakedex::pq
