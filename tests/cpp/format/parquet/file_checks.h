#pragma once

#include <string>

#include "base/columns.h"

/// Judges a Parquet file by Arrow's reader alone, with none of our own Parquet code.
namespace lakedex::pq {

TablePtr ReadWithArrow(const std::string& path);

/// Chunk statistics and both page indexes must agree with the values in the pages.
void ExpectTrueMetadata(const std::string& path, bool needs_page_index);

}  // namespace lakedex::pq
