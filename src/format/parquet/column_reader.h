#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "expr/evaluate.h"
#include "format/parquet/array_builder.h"
#include "format/parquet/chunk_reader.h"

namespace lakedex::pq {

/// The most rows in an array that a scan makes.
inline constexpr int64_t kBatchRows = 64 << 10;

/// Reads chosen rows of a leaf that is outside any list, from only the pages that hold them. For one thread at a time.
/// Rows count from the start of the row group, and values come in the leaf's Arrow type.
class ColumnReader {
 public:
  ColumnReader(const File& file, const RowGroup& group, int leaf);

  ColumnPtr Read(std::span<const int32_t> rows);
  /// Those of `rows` that pass. A dictionary's entries are tested once each, in place of the rows that use them.
  /// With `will_read`, the pages that had a match are kept for Read().
  expr::Rows Select(std::span<const int32_t> rows, const expr::RowTest& test, bool will_read);

 private:
  struct DecodedPage {
    LeafRows rows;
    bool is_coded;
  };
  /// Some rows of one page.
  struct Piece {
    size_t page;
    std::span<const int32_t> rows;
  };
  struct DictionaryTest;

  std::vector<Piece> SplitByPage(std::span<const int32_t> rows) const;
  std::shared_ptr<const void> Prefetch(std::span<const Piece> pieces) const;
  DecodedPage Decode(size_t index, const Page& page);
  /// For each row, where the page or its dictionary has the value.
  std::span<const int32_t> IndicesOf(const Piece& piece, const DecodedPage& page);
  void Append(const Piece& piece, const DecodedPage& page, ArrayBuilder& out);

  const Leaf& leaf_;
  ChunkReader chunk_;
  std::map<size_t, DecodedPage> kept_;
  std::vector<int32_t> indices_;
};

}  // namespace lakedex::pq
