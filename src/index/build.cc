#include "index/build.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/table.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "index/coverage.h"
#include "index/segment_builder.h"
#include "source/data/split_reader.h"

namespace lakedex {
namespace {

constexpr int64_t kZoneRows = 32 << 10;

/// A split's data file, as it was written.
class UnchangedSplit final : public SourceSplit {
 public:
  explicit UnchangedSplit(const SourceSplit& split) : SourceSplit(split.file()), split_(split) {}
  ScalarPtr PartitionValue(int column) const override { return split_.PartitionValue(column); }

 private:
  const SourceSplit& split_;
};

std::vector<ColumnPtr> SummarizeZones(const IndexLayout& layout, const arrow::Table& rows, int64_t first_id) {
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
    counts.push_back(zone_rows->num_rows());
    ids.push_back(first_id + zone * kZoneRows);
  }
  std::vector<ColumnPtr> columns;
  for (arrow::BinaryBuilder& part : parts) columns.push_back(AsColumn(Unwrap(part.Finish())));
  columns.insert(columns.end(), {NumberColumn(std::move(counts)), NumberColumn(std::move(ids))});
  return columns;
}

/// Some consecutive rows of one file.
struct Piece {
  size_t file = 0;
  SplitReader::Task read;
  TablePtr rows;
  int64_t first_id = 0;
};

}  // namespace

std::vector<int> TopLevelColumns(const IndexLayout& layout) {
  std::set<int> columns;
  for (const expr::Column& column : layout.columns) columns.insert(column.path[0]);
  return {columns.begin(), columns.end()};
}

TablePtr PickIndexColumns(const IndexLayout& layout, const arrow::Table& rows) {
  const std::vector<int> top_level = TopLevelColumns(layout);
  std::vector<ColumnPtr> columns;
  for (const expr::Column& column : layout.columns) {
    ColumnPtr& values = columns.emplace_back(
        rows.column(static_cast<int>(std::ranges::find(top_level, column.path[0]) - top_level.begin())));
    for (const int field : std::span(column.path).subspan(1)) values = Unwrap(values->Flatten())[field];
  }
  return arrow::Table::Make(layout.row_schema, std::move(columns), rows.num_rows());
}

TablePtr MakeEntries(const IndexLayout& layout, const arrow::Table& rows, int64_t first_id) {
  if (!layout.keeps_rows()) return arrow::Table::Make(layout.entry_schema, SummarizeZones(layout, rows, first_id));
  std::vector<int64_t> ids(rows.num_rows());
  std::iota(ids.begin(), ids.end(), first_id);
  std::vector<ColumnPtr> columns = rows.columns();
  columns.push_back(NumberColumn(std::move(ids)));
  return arrow::Table::Make(layout.entry_schema, std::move(columns));
}

Segment BuildSegment(Storage& folder, const IndexedTable& table, const IndexLayout& layout,
                     std::span<const SplitPtr> splits, const Progress& progress) {
  if (splits.size() >> (63 - kPositionBits) > 0)
    Fail(ErrorKind::kUnsupported, "cannot index {} files at once", splits.size());
  const auto request = std::make_shared<const ReadRequest>(ReadRequest{.table = table.snapshot->schema(),
                                                                       .mapping = table.snapshot->Mapping(),
                                                                       .options = table.options,
                                                                       .columns = TopLevelColumns(layout)});
  SegmentBuilder builder(folder, layout, table.options);
  std::vector<CoveredFile> files;
  std::vector<Piece> pieces;
  const auto add_pieces = [&] {
    ParallelFor(pieces.size(), [&](size_t i) { pieces[i].rows = PickIndexColumns(layout, *pieces[i].read()); });
    for (Piece& piece : pieces) {
      piece.first_id = RowId(static_cast<int64_t>(piece.file), files[piece.file].rows);
      files[piece.file].rows += piece.rows->num_rows();
    }
    for (const TablePtr& entries :
         ParallelMap(pieces, [&](const Piece& piece) { return MakeEntries(layout, *piece.rows, piece.first_id); }))
      builder.Add(entries);
    pieces.clear();
  };

  int64_t done_bytes = 0;
  int64_t total_bytes = 0;
  for (const SplitPtr& split : splits) total_bytes += split->file().size_bytes;
  for (const SplitPtr& split : splits) {
    if (progress) progress(done_bytes, total_bytes);
    files.push_back({CoveredPath(table, split->file().location), split->Fingerprint()});
    SplitReader reader(request, UnchangedSplit(*split));
    while (SplitReader::Task task = reader.Next()) {
      pieces.push_back({files.size() - 1, std::move(task)});
      if (pieces.size() == 2 * ThreadCount()) add_pieces();
    }
    done_bytes += split->file().size_bytes;
  }
  add_pieces();
  Segment segment = builder.Finish(std::move(files));
  if (progress) progress(total_bytes, total_bytes);
  return segment;
}

}  // namespace lakedex
