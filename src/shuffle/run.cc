#include "shuffle/run.h"

#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"

namespace lakedex {
namespace {

/// A reader wastes up to a page at each end of a range, and a page spends some hundred bytes on each column.
constexpr int64_t kPageBytes = 256 << 10;
constexpr int64_t kPageBytesPerColumn = 4 << 10;
/// Work is shared out by pages, and a few rows may be much work.
constexpr int64_t kFewestPages = 32;
/// What one thread encodes or decodes at a time.
constexpr int64_t kBlockBytes = 8 << 20;

void Encode(const arrow::Table& rows, arrow::io::OutputStream& out) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  options.max_recursion_depth = 256;
  const auto writer = Unwrap(arrow::ipc::MakeStreamWriter(&out, rows.schema(), options));
  Check(writer->WriteTable(rows));
  Check(writer->Close());
}

/// Pages end to end, and the size of each.
struct Pages {
  BufferPtr bytes;
  std::vector<int64_t> page_sizes;
};

Pages EncodeBlock(const arrow::Table& table, std::span<const int64_t> order, const ColumnPtr& tags, int64_t page_rows) {
  const TablePtr tagged = Unwrap(TakeRows(table, order)->AddColumn(0, arrow::field("", tags->type()), tags));
  const TablePtr rows = Unwrap(tagged->CombineChunks());
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create(BytesOf(*rows) * 9 / 8 + kPageBytesPerColumn));
  Pages block;
  for (int64_t first = 0; first < rows->num_rows(); first += page_rows) {
    const int64_t start = Unwrap(out->Tell());
    Encode(*rows->Slice(first, page_rows), *out);
    block.page_sizes.push_back(Unwrap(out->Tell()) - start);
  }
  block.bytes = Unwrap(out->Finish());
  return block;
}

}  // namespace

int64_t WorkingBytes(int64_t bytes, int64_t rows) {
  constexpr int64_t kBytesPerRow = 96;
  return bytes + kBytesPerRow * rows;
}

int64_t WorkingBytes(const arrow::Table& rows) { return WorkingBytes(BytesOf(rows), rows.num_rows()); }

BufferPtr EncodeRows(const arrow::Table& rows) {
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create(BytesOf(rows) * 9 / 8 + kPageBytesPerColumn));
  Encode(rows, *out);
  return Unwrap(out->Finish());
}

TablePtr DecodeRows(const BufferPtr& encoded) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.max_recursion_depth = 256;
  arrow::io::BufferReader in(encoded);
  std::vector<TablePtr> pages;
  while (Unwrap(in.Tell()) < encoded->size())
    pages.push_back(Unwrap(Unwrap(arrow::ipc::RecordBatchStreamReader::Open(&in, options))->ToTable()));
  return Unwrap(arrow::ConcatenateTables(pages));
}

Run Run::Write(Scratch& scratch, const arrow::Table& table, std::span<const int64_t> order, const ColumnPtr& tags) {
  if (order.empty()) return {};
  const int64_t* const start = order.data();
  const int64_t row_bytes = BytesOf(table) / table.num_rows() + 1;
  const int64_t full_rows = std::max(kPageBytes, kPageBytesPerColumn * table.num_columns()) / row_bytes;
  const int64_t page_rows = std::min(full_rows, std::ssize(order) / kFewestPages) + 1;
  const auto block_rows = static_cast<size_t>(page_rows * (kBlockBytes / (page_rows * row_bytes) + 1));
  Run run = {.file = RandomUuid(), .rows = std::ssize(order), .page_rows = page_rows};
  const std::unique_ptr<OutputFile> out = scratch.Create(run.file);
  std::vector<Pages> encoded;
  while (!order.empty() || !encoded.empty()) {
    std::vector<std::span<const int64_t>> next;
    for (; !order.empty() && next.size() < 2 * ThreadCount(); order = order.subspan(next.back().size()))
      next.push_back(order.first(std::min(block_rows, order.size())));
    const std::vector<Pages> ready = std::exchange(encoded, std::vector<Pages>(next.size()));
    ParallelFor(next.size() + 1, [&](size_t i) {  // One thread writes the last blocks while the others make more.
      if (i > 0) {
        const std::span<const int64_t> rows = next[i - 1];
        encoded[i - 1] = EncodeBlock(table, rows, tags->Slice(rows.data() - start, std::ssize(rows)), page_rows);
        return;
      }
      for (const Pages& block : ready) {
        out->Write(std::array{std::string_view(*block.bytes)});
        for (const int64_t size : block.page_sizes) run.page_starts.push_back(run.page_starts.back() + size);
      }
    });
  }
  out->Close();
  return run;
}

std::vector<Extent> Run::Extents(int64_t first, int64_t count) const {
  std::vector<Extent> extents;
  for (const int64_t end = first + count; first < end; first += extents.back().rows) {
    const int64_t page = first / page_rows;
    int64_t next = page + 1;
    while (next * page_rows < end && page_starts[next] - page_starts[page] < kBlockBytes) ++next;
    extents.push_back({file, page_starts[page], page_starts[next] - page_starts[page], first - page * page_rows,
                       std::min(next * page_rows, end) - first});
  }
  return extents;
}

int64_t Run::WorkingBytes(int64_t first, int64_t count) const {
  if (count == 0) return 0;
  const int64_t page = first / page_rows;
  const int64_t end = (first + count - 1) / page_rows + 1;
  const int64_t row_bytes =
      (page_starts[end] - page_starts[page]) / (std::min(end * page_rows, rows) - page * page_rows);
  return lakedex::WorkingBytes(row_bytes * count, count);
}

TablePtr ReadExtent(const Scratch& scratch, const Extent& extent) {
  const TablePtr rows =
      DecodeRows(scratch.Read(extent.file, extent.offset, extent.length))->Slice(extent.skipped, extent.rows);
  if (rows->num_rows() != extent.rows) Fail(ErrorKind::kIo, "the scratch file {} is damaged", extent.file);
  std::vector<ColumnPtr> columns;
  for (const ColumnPtr& column : rows->columns())
    columns.push_back(AsColumn(Unwrap(arrow::Concatenate(column->chunks()))));
  return arrow::Table::Make(rows->schema(), std::move(columns), extent.rows);
}

TablePtr ReadExtents(const Scratch& scratch, const std::vector<Extent>& extents) {
  return Unwrap(arrow::ConcatenateTables(
      ParallelMap(extents, [&](const Extent& extent) { return ReadExtent(scratch, extent); })));
}

std::future<void> ReadAhead(const Scratch& scratch, const std::vector<Extent>& extents) {
  return std::async(std::launch::async, [&] {
    for (const Extent& extent : extents) scratch.WillRead(extent.file, extent.offset, extent.length);
  });
}

Gathering::Gathering(std::span<const Run> runs, std::span<const RunRange> ranges) : starts(ranges.size()) {
  std::vector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(ranges[i].run, ranges[i].first); });
  std::vector<RunRange> reads;
  int64_t rows_before = 0;
  for (const size_t i : order) {
    const RunRange& range = ranges[i];
    // Gaps stay in memory with the rows, so they may at most double them.
    const int64_t gap = reads.empty() ? 0 : range.first - reads.back().first - reads.back().count;
    if (reads.empty() || reads.back().run != range.run || gap > std::min(range.count, runs[range.run].page_rows)) {
      rows_before += reads.empty() ? 0 : reads.back().count;
      reads.push_back({range.run, range.first});
    }
    reads.back().count = range.first + range.count - reads.back().first;
    starts[i] = rows_before + range.first - reads.back().first;
  }
  for (const RunRange& read : reads)
    std::ranges::move(runs[read.run].Extents(read.first, read.count), std::back_inserter(extents));
}

}  // namespace lakedex
