#include "format/parquet/chunk_reader.h"

#include <arrow/buffer.h>

#include "base/errors.h"
#include "storage/prefetch.h"

namespace lakedex::pq {

ChunkReader::ChunkReader(const File& file, const RowGroup& group, int leaf)
    : file_(file),
      leaf_(file.layout()->leaves()[leaf]),
      range_(RangeOf(group.chunks[leaf])),
      compression_(static_cast<Codec>(group.chunks[leaf][chunk::kMeta][chunk_meta::kCodec].number())),
      data_at_(range_.offset) {
  if (group.rows == 0) return;
  pages_ = ReadPagePlaces(file, group, leaf);
  if (pages_.empty()) {
    ListFromHeaders(group.rows);
  } else {
    data_at_ = pages_[0].range.offset;
  }
}

void ChunkReader::ListFromHeaders(int64_t rows) {
  Prefetch();
  int64_t next_row = 0;
  for (int64_t at = 0; at < range_.length;) {
    const Page page = ParsePage(arrow::SliceBuffer(whole_chunk_, at));
    const ByteRange range = {range_.offset + at, page.bytes->size()};
    at += range.length;
    if (page.type == PageType::kDictionary) {
      data_at_ = range_.offset + at;
      continue;
    }
    pages_.push_back({next_row, page.levels, range});
    if (leaf_.max_repetition > 0) {
      const LeafRows decoded = DecodePage(leaf_, page, compression_, dictionary().size());
      pages_.back().rows = decoded.rows;
      whole_rows_ = whole_rows_ && (decoded.repetition.empty() || decoded.repetition[0] == 0);
    }
    next_row += pages_.back().rows;
  }
  if (next_row != rows) Fail(ErrorKind::kCorrupt, "a column has {} rows in a row group of {}", next_row, rows);
}

void ChunkReader::Prefetch() {
  if (!whole_chunk_) whole_chunk_ = ReadRange(file_.input(), range_.offset, range_.length);
}

std::shared_ptr<const void> ChunkReader::PrefetchPages(std::span<const size_t> indices) const {
  if (whole_chunk_ || indices.empty() || !IsRemote(file_.input())) return nullptr;
  std::vector<arrow::io::ReadRange> ranges;
  if (!dictionary_page_ && data_at_ > range_.offset) ranges.push_back({range_.offset, data_at_ - range_.offset});
  for (const size_t index : indices) ranges.push_back({pages_[index].range.offset, pages_[index].range.length});
  return lakedex::Prefetch(file_.input(), ranges);
}

std::vector<arrow::io::ReadRange> ChunkReader::RangesOfRows(std::span<const int32_t> rows) const {
  std::vector<arrow::io::ReadRange> ranges = {{range_.offset, data_at_ - range_.offset}};
  for (const PagePlace& page : pages_) {
    const auto row = std::ranges::lower_bound(rows, page.first_row);
    if (row != rows.end() && *row < page.first_row + page.rows)
      ranges.push_back({page.range.offset, page.range.length});
  }
  return ranges;
}

BufferPtr ChunkReader::Read(ByteRange range) {
  if (!whole_chunk_) return ReadRange(file_.input(), range.offset, range.length);
  return Unwrap(arrow::SliceBufferSafe(whole_chunk_, range.offset - range_.offset, range.length), ErrorKind::kCorrupt);
}

const std::optional<Page>& ChunkReader::dictionary_page() {
  if (!dictionary_page_ && data_at_ > range_.offset) {
    dictionary_page_ = ParsePage(Read({range_.offset, data_at_ - range_.offset}));
    if (dictionary_page_->type != PageType::kDictionary) Fail(ErrorKind::kCorrupt, "an offset index leaves out a page");
  }
  return dictionary_page_;
}

Dictionary& ChunkReader::dictionary() {
  if (!dictionary_) {
    const std::optional<Page>& page = dictionary_page();
    dictionary_.emplace(page ? DecodePage(leaf_, *page, compression_, 0) : LeafRows(leaf_));
  }
  return *dictionary_;
}

Page ChunkReader::ReadPage(size_t index) {
  Page page = ParsePage(Read(pages_[index].range));
  if (page.type == PageType::kDictionary) Fail(ErrorKind::kCorrupt, "a dictionary stands where a data page should");
  return page;
}

LeafRows ChunkReader::Decode(size_t index, const Page& page) {
  if (leaf_.max_repetition == 0 && page.levels != pages_[index].rows)
    Fail(ErrorKind::kCorrupt, "a page has {} rows and is listed with {}", page.levels, pages_[index].rows);
  LeafRows rows = DecodePage(leaf_, page, compression_, UsesDictionary(page.encoding) ? dictionary().size() : 0);
  if (rows.rows != pages_[index].rows)
    Fail(ErrorKind::kCorrupt, "a page has {} rows and is listed with {}", rows.rows, pages_[index].rows);
  return rows;
}

LeafRows ChunkReader::DecodeValues(size_t index) {
  const Page page = ReadPage(index);
  LeafRows rows = Decode(index, page);
  if (UsesDictionary(page.encoding)) return dictionary().Decode(rows);
  return rows;
}

LeafRows ChunkReader::DecodeAll() {
  Prefetch();
  LeafRows all(leaf_);
  for (size_t i = 0; i < pages_.size(); ++i) {
    const LeafRows page = DecodeValues(i);
    all.Append(page, {}, page.end());
    all.KeepAlive(page);
  }
  return all;
}

}  // namespace lakedex::pq
