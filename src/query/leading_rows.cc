#include "query/leading_rows.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/option_values.h"
#include "index/stores/segment_store.h"
#include "query/row_stream.h"
#include "query/sorted_index.h"

namespace lakedex {
namespace {

using Values = std::vector<expr::Value>;

void AppendValues(const arrow::ChunkedArray& column, Values& values) {
  for (const ArrayPtr& chunk : column.chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      if (chunk->IsValid(row)) values.push_back(expr::ValueAt(*chunk, row));
    }
  }
}

/// A segment has its nulls first, so a page may start with some.
void AppendEnd(const BoundIndex& index, const Segment& segment, const LeadingRows& leading, Values& values) {
  const expr::Column column = {{0}, index.layout.columns[0].type, index.layout.entry_schema->field(0)->name()};
  const expr::PredicatePtr has_value = expr::Predicate::In(column, expr::ValueSet::All());
  auto blocks = OpenSegmentStore(*index.folder, index.state)->Open(index.layout, segment, has_value, {0});
  if (leading.descending) std::ranges::reverse(blocks);
  const int64_t enough = std::ssize(values) + leading.count;
  for (const std::unique_ptr<Block>& block : blocks) {
    const IntervalRows candidates = block->Candidates();
    int64_t begin = candidates.empty() ? 0 : candidates.edges().front();
    int64_t end = candidates.empty() ? 0 : candidates.edges().back();
    while (begin < end && std::ssize(values) < enough) {
      expr::Rows rows(std::min(end - begin, std::max<int64_t>(enough - std::ssize(values), 256)));
      const int64_t first =
          leading.descending ? end -= std::ssize(rows) : std::exchange(begin, begin + std::ssize(rows));
      std::iota(rows.begin(), rows.end(), static_cast<int32_t>(first));
      AppendValues(*block->Read(column, rows), values);
    }
    if (std::ssize(values) >= enough) return;
  }
}

/// The entries may be of deleted rows, and new rows have none. That changes how many rows pass, and never their order.
Values EndsOfIndex(const IndexedTable& table, const LeadingRows& leading) {
  std::optional<BoundIndex> index = FindSortedIndex(table, {&leading.column, 1});
  if (!index) return {};
  index->covers = FindCovers(table, AllSplits(*table.snapshot), index->state, index->layout.signature);
  Values values;
  try {
    for (const auto& [segment, splits] : index->SplitsByFile())
      AppendEnd(*index, index->state.segments[segment], leading, values);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    return {};  // The planner will say that it is damaged.
  }
  return values;
}

Values Sample(const IndexedTable& table, const LeadingRows& leading) {
  constexpr int64_t kRowsPerWanted = 1000;
  constexpr int64_t kMaxRows = 256 << 10;
  const ScanOptions first_rows = {.columns = {{leading.column}},
                                  .limit = std::min(leading.count, kMaxRows / kRowsPerWanted) * kRowsPerWanted};
  Values values;
  for (RowStream stream(std::make_shared<Scan::Plan>(table, first_rows)); const TablePtr rows = stream.Next();)
    AppendValues(*rows->column(0), values);
  // A table that the sample has exhausted is small enough to read whole.
  return std::ssize(values) * 2 > first_rows.limit ? values : Values();
}

}  // namespace

expr::PredicatePtr LeadingFilter(const IndexedTable& table, const ScanOptions& options) {
  if (!options.leading) return nullptr;
  const LeadingRows& leading = *options.leading;
  const expr::Column column = FindDottedColumn(*table.snapshot->schema(), leading.column);
  if (leading.count < 1 || expr::DomainOf(*column.type) == expr::Domain::kNone) return nullptr;
  const bool uses_indexes = options.use_indexes && TextOption(table.options, kUseIndexesOption) != "never";
  Values values = uses_indexes ? EndsOfIndex(table, leading) : Values();
  if (values.empty() && !options.where && column.path.size() == 1) values = Sample(table, leading);
  if (std::ssize(values) < leading.count) return nullptr;
  const auto last = leading.descending ? values.end() - leading.count : values.begin() + leading.count - 1;
  std::nth_element(values.begin(), last, values.end());
  return expr::Predicate::In(
      column, leading.descending ? expr::ValueSet::From(*last) : ~expr::ValueSet::From(expr::Successor(*last)),
      leading.nulls_first);
}

}  // namespace lakedex
