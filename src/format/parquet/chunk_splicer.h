#pragma once

#include <span>
#include <vector>

#include "format/parquet/writer.h"

namespace lakedex::pq {

/// What an Edit does to one column chunk. Positions count from the start of the file.
struct ChunkEdit {
  std::span<const int64_t> replaced;
  LeafRows replacements;
  std::span<const int64_t> deleted;
  LeafRows appended;
};

/// The edited chunk: the old one if no value changes, else its unchanged pages among newly encoded ones.
/// `changed`, which starts empty, gets those of `edit.replaced` whose values differ.
Chunk SpliceChunk(const File& parent, const RowGroup& group, int leaf, const ChunkEdit& edit,
                  const WriterOptions& options, std::vector<int64_t>& changed);

}  // namespace lakedex::pq
