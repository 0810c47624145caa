#include "index/build.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/table.h>

#include <arrow/type_traits.h>
#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/limits.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "index/coverage.h"
#include "index/index_table.h"
#include "source/split_reader.h"
#include "source/stored_fields.h"
#include "storage/locations.h"

namespace lakedex {
namespace {

constexpr int64_t kZoneRows = 32 << 10;
constexpr size_t kRemoteFilesAtOnce = 32;

/// A split's data file, as it was written.
class UnchangedSplit final : public SourceSplit {
 public:
  explicit UnchangedSplit(const SourceSplit& split) : SourceSplit(split.file()), split_(split) {}
  ScalarPtr PartitionValue(int column) const override { return split_.PartitionValue(column); }

 private:
  const SourceSplit& split_;
};

std::vector<ColumnPtr> SummarizeZones(const IndexLayout& layout, const arrow::Table& rows,
                                      std::span<const int64_t> row_ids) {
  const int64_t zones = (rows.num_rows() + kZoneRows - 1) / kZoneRows;
  std::vector<arrow::BinaryBuilder> parts(layout.summary_parts);
  std::vector<int64_t> counts;
  std::vector<int64_t> ids;
  for (int64_t zone = 0; zone < zones; ++zone) {
    const TablePtr zone_rows = rows.Slice(zone * kZoneRows, kZoneRows);
    const std::vector<std::string> summary = layout.handler->Summarize(*zone_rows);
    if (summary.size() != parts.size())
      Reject("an index handler gave a summary of {} parts, not {}", summary.size(), parts.size());
    for (size_t part = 0; part < parts.size(); ++part) Check(parts[part].Append(summary[part]));
    ids.push_back(row_ids[zone * kZoneRows]);
    counts.push_back(row_ids[zone * kZoneRows + zone_rows->num_rows() - 1] + 1 - ids.back());
  }
  std::vector<ColumnPtr> columns;
  for (arrow::BinaryBuilder& part : parts) columns.push_back(AsColumn(Unwrap(part.Finish())));
  columns.insert(columns.end(), {NumberColumn(std::move(counts)), NumberColumn(std::move(ids))});
  return columns;
}

/// Tells how much of a file has been read: by its rows if their count is known, and otherwise by its bytes.
class ReadProgress {
 public:
  ReadProgress(const SourceSplit& split, const ReadRequest& request, const std::function<void(int64_t)>& on_read)
      : size_bytes_(split.file().size_bytes),
        counters_(*request.counters),
        on_read_(on_read),
        file_rows_(size_bytes_ >= kLargeBytes ? CountFileRows(split, request.options).value_or(0) : 0) {}

  void Reach(int64_t rows) {
    if (size_bytes_ < kLargeBytes) return;
    const auto by_rows = [&] { return static_cast<int64_t>(static_cast<Int128>(size_bytes_) * rows / file_rows_); };
    Tell(std::min(size_bytes_, file_rows_ > 0 ? by_rows() : counters_.bytes - bytes_before_));
  }
  void Finish() { Tell(size_bytes_); }

 private:
  static constexpr int64_t kLargeBytes = 1 << 20;

  void Tell(int64_t done) { on_read_(done - std::exchange(told_, done)); }

  int64_t size_bytes_;
  const ReadCounters& counters_;
  const std::function<void(int64_t)>& on_read_;
  int64_t file_rows_;
  int64_t bytes_before_ = counters_.bytes;
  int64_t told_ = 0;
};

/// Some consecutive rows of one file.
struct Piece {
  size_t file = 0;
  SplitReader::Task read;
  TablePtr rows;
  Placement placement;
  int64_t first_row = 0;
};

/// Counts the piece's rows as the next of their file.
void Place(const IndexLayout& layout, Piece& piece, CoveredFile& file) {
  piece.first_row = std::exchange(file.rows, file.rows + piece.rows->num_rows());
  if (layout.table_columns == nullptr) return;
  if (piece.placement.block_offset) {
    file.blocks.offsets.push_back(*piece.placement.block_offset);
    file.blocks.first_rows.push_back(piece.first_row);
  } else if (piece.placement.row_offsets.empty() && piece.rows->num_rows() > 0) {
    file.blocks.block_rows = layout.table_columns->block_rows();
  }
}

TablePtr EntriesOf(const IndexLayout& layout, Piece& piece) {
  std::vector<int64_t> ids = std::move(piece.placement.row_offsets);
  if (ids.empty()) {
    ids.resize(piece.rows->num_rows());
    std::iota(ids.begin(), ids.end(), piece.first_row);
  }
  if (!ids.empty() && FileOfRow(ids.back()) > 0)
    Fail(ErrorKind::kUnsupported, "cannot index a file of over a terabyte");
  for (int64_t& id : ids) id = RowId(static_cast<int64_t>(piece.file), id);
  return MakeEntries(layout, *piece.rows, std::move(ids));
}

}  // namespace

std::vector<int> TopLevelColumns(const IndexLayout& layout) {
  std::set<int> columns;
  for (const expr::Column& column : layout.columns) columns.insert(column.path[0]);
  return {columns.begin(), columns.end()};
}

std::shared_ptr<const ReadRequest> TopLevelRequest(const IndexedTable& table, const IndexLayout& layout) {
  return std::make_shared<const ReadRequest>(ReadRequest{.table = table.snapshot->schema(),
                                                         .mapping = table.snapshot->Mapping(),
                                                         .options = table.options,
                                                         .columns = TopLevelColumns(layout)});
}

TablePtr PickIndexColumns(const IndexLayout& layout, const arrow::Table& rows) {
  const std::vector<int> top_level = TopLevelColumns(layout);
  std::vector<ColumnPtr> columns;
  for (const expr::Column& column : layout.columns) {
    const auto holder = static_cast<int>(std::ranges::find(top_level, column.path[0]) - top_level.begin());
    columns.push_back(DescendTo(rows.column(holder), column.path));
  }
  return arrow::Table::Make(layout.row_schema, std::move(columns), rows.num_rows());
}

TablePtr MakeEntries(const IndexLayout& layout, const arrow::Table& rows, std::vector<int64_t> ids) {
  if (ids.empty()) {
    ids.resize(rows.num_rows());
    std::iota(ids.begin(), ids.end(), 0);
  }
  if (layout.keeps_summaries()) return arrow::Table::Make(layout.entry_schema, SummarizeZones(layout, rows, ids));
  std::vector<ColumnPtr> columns = rows.columns();
  columns.push_back(NumberColumn(std::move(ids)));
  return arrow::Table::Make(layout.entry_schema, std::move(columns));
}

KeyFunction EntryOrder(const IndexLayout& layout, const arrow::Table& sample) {
  if (layout.keeps_summaries())
    return [](const arrow::Table& entries) { return NaturalKeys({entries.columns().back()}); };
  return [key = layout.keeps_rows() ? layout.handler->Order(*FirstColumns(sample, layout.indexed_count)) : nullptr,
          count = layout.indexed_count](const arrow::Table& entries) {
    const TablePtr indexed = FirstColumns(entries, count);
    ColumnPtr keys = key ? key(*indexed) : NaturalKeys(indexed->columns());
    if (keys->length() != entries.num_rows() || !arrow::is_binary_like(keys->type()->id()))
      Reject("an index handler must give one binary sort key for each row");
    return keys;
  };
}

RowSorter EntrySorter(const IndexLayout& layout) {
  return {layout.entry_schema, [&layout](const arrow::Table& sample) { return EntryOrder(layout, sample); }};
}

Segment BuildSegment(const SegmentWorks& works, const std::string& partition, std::span<const SplitPtr> splits,
                     const std::function<void(int64_t)>& on_read) {
  const IndexedTable& table = works.table;
  const IndexLayout& layout = works.layout;
  if (splits.size() >> (63 - kPositionBits) > 0)
    Fail(ErrorKind::kUnsupported, "cannot index {} files at once", splits.size());
  const auto request = TopLevelRequest(table, layout);
  RowSorter sorter = EntrySorter(layout);
  Segment about = {.partition = partition, .table_location = table.Home()};
  std::deque<Piece> pieces;
  size_t pieces_at_once = ThreadCount();
  const bool is_remote = !splits.empty() && IsUri(splits[0]->file().location);
  const OverlapScope overlap(is_remote);
  // Opening a Parquet file reads only its footer.
  const size_t opened_at_once = is_remote && splits[0]->file().format == "parquet" ? kRemoteFilesAtOnce : 1;
  const auto add_pieces = [&] {
    ParallelFor(pieces.size(), [&](size_t i) { pieces[i].rows = PickIndexColumns(layout, *pieces[i].read()); });
    // More of them keep the threads evenly busy, if they are small.
    const int64_t fitting = pieces.empty() ? 0 : CurrentLimits()->spill_bytes / (4 * BytesOf(*pieces[0].rows) + 1);
    pieces_at_once =
        std::clamp<size_t>(fitting, ThreadCount(), is_remote ? ThreadCount() + kRemoteFilesAtOnce : 2 * ThreadCount());
    for (Piece& piece : pieces) Place(layout, piece, about.files[piece.file]);
    for (const TablePtr& entries : ParallelMap(pieces, [&](Piece& piece) { return EntriesOf(layout, piece); }))
      sorter.Add(entries);
    pieces.clear();
  };

  std::vector<std::unique_ptr<SplitReader>> opened;
  for (const SplitPtr& split : splits) {
    const size_t number = about.files.size();
    if (number % opened_at_once == 0) {
      const auto next = splits.subspan(number, std::min(opened_at_once, splits.size() - number));
      opened = ParallelMap(
          next, [&](const SplitPtr& one) { return std::make_unique<SplitReader>(request, UnchangedSplit(*one)); });
    }
    about.files.push_back({CoveredPath(table, split->file().location), split->Fingerprint()});
    const std::unique_ptr<SplitReader> reader = std::move(opened[number % opened_at_once]);
    ReadProgress progress(*split, *request, on_read);
    while (true) {
      Piece& piece = pieces.emplace_back(Piece{about.files.size() - 1});
      piece.read = reader->Next(&piece.placement);
      if (!piece.read) break;
      if (pieces.size() < pieces_at_once) continue;
      add_pieces();
      progress.Reach(about.files.back().rows);
    }
    pieces.pop_back();
    progress.Finish();
  }
  add_pieces();
  if (layout.table_columns == nullptr) return StoreSegment(works, about, std::move(sorter).Finish());
  const RowSource entries =
      std::move(sorter).Finish([](const arrow::Table& rows) { return NaturalKeys(rows.columns()); });
  return StoreSegment(works, about, GroupEntries(layout, about, entries));
}

Segment StoreSegment(const SegmentWorks& works, Segment about, const RowSource& rows) {
  int64_t entries = 0;
  Segment segment = works.store.Write(works.layout, about.partition, [&] {
    TablePtr batch = rows();
    entries += batch ? batch->num_rows() : 0;
    return batch;
  });
  segment.signature = works.layout.signature;
  segment.files = std::move(about.files);
  segment.partition = std::move(about.partition);
  segment.table_location = std::move(about.table_location);
  segment.entries = entries;
  return segment;
}

}  // namespace lakedex
