#pragma once

#include <optional>
#include <vector>

#include "format/parquet/dictionary.h"
#include "format/parquet/file.h"
#include "format/parquet/page.h"
#include "format/parquet/page_index.h"

namespace lakedex::pq {

/// Random access to the data pages of one column chunk, for one thread. With an offset index, it reads only those asked
/// for.
class ChunkReader {
 public:
  ChunkReader(const File& file, const RowGroup& group, int leaf);

  const std::vector<PagePlace>& pages() const { return pages_; }
  /// False if a row runs over from one page into the next; then only DecodeAll() gives whole rows.
  bool pages_hold_whole_rows() const { return whole_rows_; }
  Compression& compression() { return compression_; }
  const std::optional<Page>& dictionary_page();
  Dictionary& dictionary();

  /// Reads the chunk in one go, for a caller that wants every page.
  void Prefetch();
  /// On remote storage, fetches these pages and the dictionary together, and holds them while the result lives.
  std::shared_ptr<const void> PrefetchPages(std::span<const size_t> indices) const;
  /// Where the dictionary and the pages are that hold these ascending rows of the row group.
  std::vector<arrow::io::ReadRange> RangesOfRows(std::span<const int32_t> rows) const;
  Page ReadPage(size_t index);
  /// Codes, if the page is dictionary-coded.
  LeafRows Decode(size_t index, const Page& page);
  LeafRows DecodeValues(size_t index);
  LeafRows DecodeAll();

 private:
  void ListFromHeaders(int64_t rows);
  BufferPtr Read(ByteRange range);

  const File& file_;
  const Leaf& leaf_;
  ByteRange range_;
  Compression compression_;
  BufferPtr whole_chunk_;
  std::vector<PagePlace> pages_;
  bool whole_rows_ = true;
  int64_t data_at_ = 0;  ///< Whatever comes before is the dictionary.
  std::optional<Page> dictionary_page_;
  std::optional<Dictionary> dictionary_;
};

}  // namespace lakedex::pq
