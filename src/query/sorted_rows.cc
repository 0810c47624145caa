#include "query/sorted_rows.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "index/build.h"
#include "index/probe.h"
#include "index/sorting/row_sorter.h"
#include "index/stores/segment_file.h"
#include "query/sorted_index.h"
#include "source/split_reader.h"

namespace lakedex {
namespace {

BoundIndex ChooseIndex(const IndexedTable& table, const std::vector<std::string>& columns,
                       std::span<const std::string> others) {
  if (std::optional<BoundIndex> index = FindSortedIndex(table, columns, others)) return *std::move(index);
  Fail(ErrorKind::kNotFound,
       "{} has no usable covering index that starts with {}. Create one that includes the columns you want from it.",
       table.location, Join(columns, ", "));
}

/// What tells which entries of a segment are rows of the table as it is.
struct Liveness {
  std::vector<Drift> drifts;
  std::vector<std::vector<int64_t>> deleted;
  std::vector<bool> is_unchanged;
};

/// The entries end with their row ids, which the result leaves out.
RowSource LiveEntries(RowSource entries, const Segment& segment, std::vector<std::vector<size_t>> splits_of,
                      const std::shared_ptr<const Liveness>& live) {
  const auto is_whole = [&](const std::vector<size_t>& splits) {
    return splits.size() == 1 && live->is_unchanged[splits[0]];
  };
  const bool keeps_all = segment.files.size() == splits_of.size() && std::ranges::all_of(splits_of, is_whole);
  return [=, entries = std::move(entries), splits_of = std::move(splits_of)]() -> TablePtr {
    const TablePtr batch = entries();
    if (!batch) return nullptr;
    TablePtr values = FirstColumns(*batch, batch->num_columns() - 1);
    if (keeps_all) return values;
    const std::vector<int64_t> ids = Numbers(*batch->columns().back());
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < std::ssize(ids); ++row) {
      const int64_t position = PositionOfRow(ids[row]);
      for (const size_t split : splits_of.at(FileOfRow(ids[row]))) {
        const Drift& drift = live->drifts[split];
        if (drift.IsTestable(position) && !std::ranges::binary_search(live->deleted[split], drift.Now(position)))
          rows.push_back(row);
      }
    }
    return TakeRows(*values, rows);
  };
}

/// These columns of the segment's entries, and their row ids.
RowSource ReadColumns(const BoundIndex& index, const Segment& segment, std::vector<int> columns) {
  const SchemaPtr schema = index.layout.entry_schema;
  columns.push_back(schema->num_fields() - 1);
  const auto blocks = std::make_shared<std::vector<std::unique_ptr<Block>>>(
      OpenSegment(*index.folder, segment, SegmentFormat::Of(index.layout), expr::Predicate::Always(), columns));
  return [=, next = size_t{0}]() mutable -> TablePtr {
    if (next == blocks->size()) return nullptr;
    const std::unique_ptr<Block> block = std::move((*blocks)[next++]);
    expr::Rows rows(CountOf(block->Candidates()));
    std::iota(rows.begin(), rows.end(), 0);
    block->Prefetch(rows);
    arrow::FieldVector fields;
    for (const int column : columns) fields.push_back(schema->field(column));
    return arrow::Table::Make(arrow::schema(fields), ParallelMap(columns, [&](int column) {
                                return block->Read(
                                    {{column}, schema->field(column)->type(), schema->field(column)->name()}, rows);
                              }));
  };
}

}  // namespace

SortedRows ReadSorted(const IndexedTable& table, const std::vector<std::string>& columns,
                      const std::vector<std::string>* others) {
  if (!table.snapshot->RowCondition().empty()) {
    Fail(ErrorKind::kUnsupported, "cannot join {} by an index: its source hides some stored rows. Join scans of it.",
         table.location);
  }
  BoundIndex index = ChooseIndex(table, columns, others != nullptr ? *others : std::span<const std::string>());
  const IndexLayout& layout = index.layout;
  const std::vector<SplitPtr> splits = AllSplits(*table.snapshot);
  index.covers = FindCovers(table, splits, index.state, layout.signature);
  std::vector<int> taken(others != nullptr ? columns.size() : layout.columns.size());
  std::iota(taken.begin(), taken.end(), 0);
  for (const std::string& name : others != nullptr ? *others : std::span<const std::string>())
    taken.push_back(layout.Find(FindDottedColumn(*table.snapshot->schema(), name).path));
  const auto live = std::make_shared<Liveness>(Liveness{index.Drifts(*table.snapshot->schema(), taken, {})});
  const KeyFunction key = [count = static_cast<int>(columns.size())](const arrow::Table& rows) {
    return LeadingKeys(rows, count);
  };
  const auto request = TopLevelRequest(table, layout);
  const auto pick = [&](const arrow::Table& rows) { return Unwrap(rows.SelectColumns(taken)); };
  RowSorter unindexed(pick(*Unwrap(arrow::Table::MakeEmpty(layout.row_schema)))->schema(),
                      [&](const arrow::Table& /*sample*/) { return KeyFunction(key); });
  bool has_unindexed = false;
  for (size_t i = 0; i < splits.size(); ++i) {
    SplitReader reader(request, *splits[i],
                       {.rows = index.covers[i] ? live->drifts[i].Untested() : IntervalRows::All()});
    live->deleted.push_back(reader.deleted());
    live->is_unchanged.push_back(index.covers[i] && index.covers[i]->steps.empty() && reader.deleted().empty());
    while (const SplitReader::Task task = reader.Next()) {
      unindexed.Add(pick(*PickIndexColumns(layout, *task())));
      has_unindexed = true;
    }
  }
  std::vector<RowSource> runs;
  for (auto& [number, splits_of] : index.SplitsByFile()) {
    const Segment& segment = index.state.segments[number];
    runs.push_back(LiveEntries(ReadColumns(index, segment, taken), segment, std::move(splits_of), live));
  }
  if (has_unindexed || runs.empty()) runs.push_back(std::move(unindexed).Finish());
  arrow::FieldVector fields;
  for (const int column : taken)
    fields.push_back(arrow::field(layout.columns[column].name, layout.columns[column].type));
  return {arrow::schema(std::move(fields)), runs.size() == 1 ? runs[0] : MergeRuns(std::move(runs), key)};
}

}  // namespace lakedex
