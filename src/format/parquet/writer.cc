#include "format/parquet/writer.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/table.h>
#include <parquet/schema.h>

#include <set>

#include <arrow/io/interfaces.h>
#include "base/errors.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "format/parquet/bloom_filter.h"
#include "format/parquet/chunk_order.h"
#include "format/parquet/page_index.h"
#include "format/parquet/shred.h"
#include "storage/server_copy.h"

namespace lakedex::pq {
namespace {

using thrift::Value;

Value StructList() { return Value::List(thrift::Type::kStruct); }

Value PageLocation(int64_t offset, int64_t bytes, int64_t first_row) {
  Value location;
  location.Set(page_location::kOffset, Value::I64(offset)).Set(page_location::kBytes, Value::I32(bytes));
  location.Set(page_location::kFirstRow, Value::I64(first_row));
  return location;
}

/// Readers decide from these whether a dictionary lists every value of the chunk.
void DescribeEncodings(std::span<const Page* const> pages, Value& meta) {
  std::set<Encoding> used = {Encoding::kRle};
  std::map<std::pair<PageType, Encoding>, int> counts;
  for (const Page* page : pages) {
    used.insert(page->encoding);
    ++counts[{page->type, page->encoding}];
  }
  Value encodings = Value::List(thrift::Type::kI32);
  for (const Encoding encoding : used) encodings.Add(Value::I32(static_cast<int>(encoding)));
  Value encoding_counts = StructList();
  for (const auto& [kind, count] : counts) {
    encoding_counts.Add(Value()
                            .Set(encoding_count::kPageType, Value::I32(static_cast<int>(kind.first)))
                            .Set(encoding_count::kEncoding, Value::I32(static_cast<int>(kind.second)))
                            .Set(encoding_count::kPages, Value::I32(count)));
  }
  meta.Set(chunk_meta::kEncodings, std::move(encodings)).Set(chunk_meta::kEncodingCounts, std::move(encoding_counts));
}

/// Whether two flat columns are views of the same values, as a record key and its source column are.
bool AreTwins(const arrow::Table& rows, const Leaf& a, const Leaf& b) {
  const auto same_memory = [](const ArrayPtr& x, const ArrayPtr& y) {
    return x->data()->buffers == y->data()->buffers && x->offset() == y->offset() && x->length() == y->length();
  };
  const arrow::ChunkedArray& x = *rows.column(a.field);
  const arrow::ChunkedArray& y = *rows.column(b.field);
  return a.max_definition == b.max_definition && x.type()->id() == arrow::Type::STRING &&
         y.type()->id() == arrow::Type::STRING && std::ranges::equal(x.chunks(), y.chunks(), same_memory);
}

}  // namespace

Writer::Writer(OutputFile& out, std::shared_ptr<const Layout> layout, const WriterOptions& options)
    : out_(out), layout_(std::move(layout)), options_(options), least_copy_bytes_(LeastServerCopyBytes(out)) {
  options_.is_far = dynamic_cast<const ServerCopyingFile*>(&out) != nullptr;
  out_.Write({&kMagic, 1});
  written_.size_bytes = kMagic.size();
}

int64_t Writer::RowGroupRows(const arrow::Table& rows) const {
  const int64_t row_bytes = BytesOf(rows) / std::max<int64_t>(rows.num_rows(), 1);
  return std::clamp<int64_t>(options_.row_group_bytes / std::max<int64_t>(row_bytes, 1), 1, options_.row_group_rows);
}

/// Up to `least_copy_bytes_` of a run may go to fill the part before it.
bool Writer::PrefersToCopy(const RowGroup& group) const {
  if (least_copy_bytes_ == 0) return false;
  int64_t lacking = 2 * least_copy_bytes_;
  for (const Value& chunk : group.chunks) lacking -= std::clamp<int64_t>(RangeOf(chunk).length, 0, lacking);
  return lacking == 0;
}

void Writer::Append(const arrow::Table& rows) {
  if (rows.num_rows() == 0) return;
  const int64_t step = RowGroupRows(rows);
  Step progress("write rows", rows.num_rows() > step ? rows.num_rows() : 1);
  for (int64_t done = 0; done < rows.num_rows(); done += step) {
    const TablePtr group = rows.Slice(done, step);
    AppendRowGroup(group->num_rows(), Encode(*group));
    progress.Advance(group->num_rows());
  }
}

std::vector<Chunk> Writer::Encode(const arrow::Table& rows) const {
  const std::vector<Leaf>& leaves = layout_->leaves();
  std::vector<size_t> source(leaves.size());
  std::map<const arrow::Buffer*, size_t> first_user;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const size_t first =
        first_user.try_emplace(rows.column(leaves[i].field)->chunk(0)->data()->buffers.back().get(), i).first->second;
    source[i] = AreTwins(rows, leaves[first], leaves[i]) ? first : i;
  }
  std::vector<Chunk> chunks(leaves.size());
  ParallelFor(leaves.size(), [&](size_t i) {
    if (source[i] != i) return;
    const ColumnPtr& column = rows.column(leaves[i].field);
    const auto constant = ConstantOf(*column);
    chunks[i] = constant ? BuildConstantChunk(leaves[i], *constant, rows.num_rows(), options_)
                         : BuildChunk(Shred(leaves[i], column), options_);
  });
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (source[i] != i) chunks[i] = chunks[source[i]];
  }
  return chunks;
}

void Writer::AppendRowGroup(int64_t rows, std::span<const Chunk> chunks) {
  const size_t first = placed_.size();
  placed_.resize(first + chunks.size());
  for (const size_t i : OrderChunks(chunks, least_copy_bytes_)) {
    const auto* built = std::get_if<BuiltChunk>(&chunks[i]);
    placed_[first + i] =
        built != nullptr ? Place(layout_->leaves()[i], *built) : Place(std::get<CopiedChunk>(chunks[i]));
  }
  group_rows_.push_back(rows);
  written_.rows += rows;
}

Writer::Placed Writer::Place(const Leaf& leaf, const BuiltChunk& chunk) {
  Value meta;
  std::vector<const Page*> pages;
  int64_t offset = written_.size_bytes;
  if (chunk.dictionary_page) {
    meta.Set(chunk_meta::kDictionaryAt, Value::I64(offset));
    pages.push_back(&*chunk.dictionary_page);
    offset += chunk.dictionary_page->bytes->size();
  }
  meta.Set(chunk_meta::kDataAt, Value::I64(offset));

  Value locations = StructList();
  int64_t levels = 0;
  int64_t first_row = 0;
  for (size_t i = 0; i < chunk.pages.size(); ++i) {
    const Page& page = *pages.emplace_back(&chunk.pages[i]);
    locations.Add(PageLocation(offset, page.bytes->size(), first_row));
    offset += page.bytes->size();
    levels += page.levels;
    first_row += chunk.page_rows[i];
  }
  std::vector<std::string_view> pieces;
  int64_t raw_bytes = 0;
  for (const Page* page : pages) {
    pieces.emplace_back(*page->bytes);
    raw_bytes += page->raw_bytes;
  }
  out_.Write(pieces);

  Value path = Value::List(thrift::Type::kBinary);
  const auto column_path = leaf.descriptor->path();
  for (const std::string& name : column_path->ToDotVector()) path.Add(Value::Binary(name));
  meta.Set(chunk_meta::kType, Value::I32(leaf.descriptor->physical_type()))
      .Set(chunk_meta::kPath, std::move(path))
      .Set(chunk_meta::kCodec, Value::I32(static_cast<int>(chunk.codec)))
      .Set(chunk_meta::kLevels, Value::I64(levels))
      .Set(chunk_meta::kRawBytes, Value::I64(raw_bytes))
      .Set(chunk_meta::kStoredBytes, Value::I64(offset - written_.size_bytes))
      .Set(chunk_meta::kStatistics, ChunkStatistics(leaf, chunk.statistics));
  DescribeEncodings(pages, meta);
  written_.size_bytes = offset;
  written_.copied_bytes += chunk.copied_bytes;

  Value offsets;
  offsets.Set(offset_index::kPages, std::move(locations));
  return {std::move(meta), ColumnIndex(leaf, chunk.statistics), std::move(offsets), chunk.bloom_filter};
}

/// Lets the file system share a large chunk with its source, for a gap before it that readers never look at.
void Writer::AlignWith(ByteRange source) {
  if (source.length < 128 * kFileBlockBytes || written_.size_bytes == std::ssize(kMagic)) return;
  const std::string gap((source.offset - written_.size_bytes) & (kFileBlockBytes - 1), '\0');
  out_.Write(std::array{std::string_view(gap)});
  written_.size_bytes += std::ssize(gap);
}

Writer::Placed Writer::Place(const CopiedChunk& copied) {
  const File& file = *copied.file;
  const Value& chunk = *copied.chunk;
  const ByteRange range = RangeOf(chunk);
  if (least_copy_bytes_ == 0) AlignWith(range);  // On a server, a gap would only cut the run short.
  const int64_t shift = written_.size_bytes - range.offset;
  out_.Copy(file.input(), range.offset, range.length);
  written_.size_bytes += range.length;
  written_.copied_bytes += range.length;

  Placed placed = {chunk[chunk::kMeta], ReadPageIndex(file, chunk, chunk::kColumnIndexAt, chunk::kColumnIndexBytes),
                   ReadPageIndex(file, chunk, chunk::kOffsetIndexAt, chunk::kOffsetIndexBytes),
                   ReadBloomFilter(file, chunk)};
  for (const int16_t field : {chunk_meta::kDataAt, chunk_meta::kDictionaryAt}) {
    if (const int64_t at = placed.meta.NumberOr(field, 0); at > 0) placed.meta.Set(field, Value::I64(at + shift));
  }
  placed.meta.Extract(chunk_meta::kIndexPageAt);  // It lies outside the copied range, and readers do without it.
  if (placed.offset_index) {
    Value locations = StructList();
    for (const Value& old : (*placed.offset_index)[offset_index::kPages].items()) {
      locations.Add(PageLocation(old[page_location::kOffset].number() + shift, old[page_location::kBytes].number(),
                                 old[page_location::kFirstRow].number()));
    }
    placed.offset_index->Set(offset_index::kPages, std::move(locations));
  }
  return placed;
}

Value Writer::DescribeRowGroups(std::string& indexes) {
  std::vector<Value> chunks(placed_.size());
  const auto put_indexes = [&](std::optional<Value> Placed::* index, int16_t at_field, int16_t bytes_field) {
    for (size_t i = 0; i < placed_.size(); ++i) {
      const std::optional<Value>& value = placed_[i].*index;
      if (!value) continue;
      const int64_t start = std::ssize(indexes);
      value->AppendTo(indexes);
      chunks[i]
          .Set(at_field, Value::I64(written_.size_bytes + start))
          .Set(bytes_field, Value::I32(std::ssize(indexes) - start));
    }
  };
  put_indexes(&Placed::column_index, chunk::kColumnIndexAt, chunk::kColumnIndexBytes);
  put_indexes(&Placed::offset_index, chunk::kOffsetIndexAt, chunk::kOffsetIndexBytes);
  for (Placed& placed : placed_) {
    if (placed.bloom_filter.empty()) continue;
    placed.meta.Set(chunk_meta::kBloomAt, Value::I64(written_.size_bytes + std::ssize(indexes)))
        .Set(chunk_meta::kBloomBytes, Value::I32(std::ssize(placed.bloom_filter)));
    indexes += placed.bloom_filter;
  }

  Value groups = StructList();
  size_t next = 0;
  for (const int64_t rows : group_rows_) {
    Value group_chunks = StructList();
    int64_t raw_bytes = 0;
    int64_t stored_bytes = 0;
    for (const size_t end = next + layout_->leaves().size(); next < end; ++next) {
      raw_bytes += placed_[next].meta[chunk_meta::kRawBytes].number();
      stored_bytes += placed_[next].meta[chunk_meta::kStoredBytes].number();
      chunks[next].Set(chunk::kOffset, Value::I64(0)).Set(chunk::kMeta, std::move(placed_[next].meta));
      group_chunks.Add(std::move(chunks[next]));
    }
    Value group;
    group.Set(row_group::kOffset, Value::I64(RangeOf(group_chunks.items()[0]).offset))
        .Set(row_group::kChunks, std::move(group_chunks))
        .Set(row_group::kRawBytes, Value::I64(raw_bytes))
        .Set(row_group::kRows, Value::I64(rows))
        .Set(row_group::kStoredBytes, Value::I64(stored_bytes));
    groups.Add(std::move(group));
  }
  return groups;
}

LeafSummary Writer::Summarize(int leaf) const {
  std::vector<const Value*> chunks;
  for (size_t i = leaf; i < placed_.size(); i += layout_->leaves().size()) chunks.push_back(&placed_[i].meta);
  return SummarizeChunks(layout_->leaves()[leaf], chunks);
}

WrittenFile Writer::Finish(KeyValues key_values) {
  const auto is_gregorian = [](const Leaf& leaf) {
    return DependsOnCalendar(*leaf.path.back()->type()) && !leaf.calendar;
  };
  if (written_.copied_bytes == 0 && std::ranges::any_of(layout_->leaves(), is_gregorian)) MarkGregorian(key_values);
  Value pairs = StructList();
  size_t value_bytes = 0;
  for (auto& [key, value] : key_values) {
    value_bytes += value.size();
    pairs.Add(std::move(
        Value().Set(key_value::kKey, Value::Binary(key)).Set(key_value::kValue, Value::Binary(std::move(value)))));
  }
  std::string tail;
  Value metadata = layout_->bare_footer();
  metadata.Set(footer::kRows, Value::I64(written_.rows))
      .Set(footer::kRowGroups, DescribeRowGroups(tail))
      .Set(footer::kKeyValues, std::move(pairs))
      .Set(footer::kCreatedBy, Value::Binary("lakedex version " LAKEDEX_VERSION " (build release)"));
  const size_t footer_at = tail.size();
  tail.reserve(2 * (footer_at + value_bytes));  // Or megabytes of bloom filter would be copied as it grows.
  metadata.AppendTo(tail);
  PutLittleEndian(tail, static_cast<uint32_t>(tail.size() - footer_at));
  const std::array<std::string_view, 2> pieces = {tail, kMagic};
  out_.Write(pieces);
  out_.Close();
  written_.size_bytes += std::ssize(tail) + std::ssize(kMagic);
  return written_;
}

}  // namespace lakedex::pq
