#pragma once

#include <span>
#include <vector>

#include "format/parquet/writer.h"

namespace lakedex::pq {

/// The order in which to store a row group's chunks, as indices of leaves, so that runs of at least `least_copy_bytes`
/// can be copied into this file and out of it. It is the schema's order if that is 0, or if no run would be so long.
///
/// Leaf 0 always comes first: parquet-mr gives a row group to the split that holds that leaf's offset plus half the
/// group's size, and no split would hold a point beyond the file's end.
std::vector<size_t> OrderChunks(std::span<const Chunk> chunks, int64_t least_copy_bytes);

}  // namespace lakedex::pq
