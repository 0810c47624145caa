#include "write/services/cluster_rows.h"

#include <arrow/table.h>

#include <algorithm>
#include <utility>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "expr/value.h"
#include "index/handlers/registry.h"
#include "index/sort_keys.h"
#include "source/hudi/log_merge.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/ordering.h"

namespace lakedex {
namespace {

TablePtr Concatenate(std::vector<TablePtr> pieces, const SchemaPtr& columns) {
  std::erase(pieces, nullptr);
  return Unwrap(pieces.empty() ? arrow::Table::MakeEmpty(columns) : arrow::ConcatenateTables(pieces));
}

/// Of `rows`, whose numbers start at `first`.
TablePtr Pick(const arrow::Table& rows, std::span<const int64_t> numbers, int64_t first) {
  std::vector<int64_t> positions(numbers.size());
  std::ranges::transform(numbers, positions.begin(), [&](int64_t number) { return number - first; });
  return TakeRows(rows, positions);
}

ColumnPtr SortKeysOf(const arrow::Table& rows, const RowOrder& order) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (const std::string& name : order.columns) {
    columns.push_back(FindColumn(rows, name));
    fields.push_back(arrow::field(name, columns.back()->type()));
  }
  const TablePtr values = arrow::Table::Make(arrow::schema(fields), columns);
  const IndexHandler::SortKey curve = order.is_zorder ? MakeZOrderHandler()->Order(*values) : nullptr;
  return curve ? curve(*values) : NaturalKeys(columns);
}

}  // namespace

void CheckOrder(const hudi::Snapshot& table, const RowOrder& order) {
  constexpr size_t kMaxZOrderColumns = 8;
  if (order.is_zorder && order.columns.size() > kMaxZOrderColumns)
    Reject("Z-order takes {} columns at most, and is of most use with two or three", kMaxZOrderColumns);
  if (!table.schema()) return;
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  for (const std::string& name : order.columns) {
    const FieldPtr field = FindField(*schema, name);
    if (!field)
      Reject("cannot sort by '{}': there is no such column.{}", name, DidYouMean(name, schema->field_names()));
    if (expr::DomainOf(*field->type()) == expr::Domain::kNone)
      Reject("cannot sort by '{}', which is {}. Use a column of plain values.", name, field->type()->ToString());
  }
}

ClusterRows::ClusterRows(const hudi::Snapshot& table, const std::vector<FileSlice>& slices)
    : table_(table), schema_(hudi::WithMetaColumns(*table.schema())) {
  sources_ = ParallelMap(slices, [&](const FileSlice& slice) { return Open(slice); });
  for (int64_t first = 0; Source& source : sources_)
    source.first = std::exchange(first, first + source.base_rows + source.logged->num_rows());
}

ClusterRows::Source ClusterRows::Open(const FileSlice& slice) const {
  const auto base = slice.base ? std::make_unique<pq::File>(table_.storage(), slice.base->path) : nullptr;
  Source source = {.base = base ? slice.base->path : "", .base_rows = base ? base->rows() : 0};
  std::vector<TablePtr> logged;
  if (!slice.logs.empty()) {
    const pq::Edit edit = hudi::MergeLogs(table_, slice, base.get(), schema_);
    std::ranges::merge(edit.replaced, edit.deleted, std::back_inserter(source.hidden));
    logged = {ConformStored(*edit.replacements, schema_), ConformStored(*edit.appended, schema_)};
  }
  source.logged = Concatenate(logged, schema_);
  return source;
}

std::vector<int64_t> ClusterRows::InOrder(const RowOrder& order) const {
  std::vector<int64_t> numbers;
  for (const Source& source : sources_) {
    auto hidden = source.hidden.begin();
    for (int64_t row = 0; row < source.base_rows + source.logged->num_rows(); ++row) {
      if (hidden != source.hidden.end() && *hidden == row) {
        ++hidden;
      } else {
        numbers.push_back(source.first + row);
      }
    }
  }
  if (order.columns.empty() || numbers.empty()) return numbers;
  const SchemaPtr columns = arrow::schema(hudi::ColumnsHolding(*schema_, order.columns));
  std::vector<int64_t> sorted = SortKeys(SortKeysOf(*Take(numbers, columns), order)).SortedRows();
  for (int64_t& row : sorted) row = numbers[row];
  return sorted;
}

TablePtr ClusterRows::Take(std::span<const int64_t> numbers, const SchemaPtr& columns) const {
  if (std::ranges::is_sorted(numbers)) {
    return Concatenate(ParallelMap(sources_, [&](const Source& source) { return TakeFrom(source, numbers, columns); }),
                       columns);
  }
  std::vector<std::pair<int64_t, int64_t>> wanted(numbers.size());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) wanted[i] = {numbers[i], i};
  std::ranges::sort(wanted);
  std::vector<int64_t> ascending(numbers.size());
  std::vector<int64_t> places(numbers.size());
  for (int64_t i = 0; i < std::ssize(wanted); ++i) {
    ascending[i] = wanted[i].first;
    places[wanted[i].second] = i;
  }
  std::vector<ColumnPtr> values = Take(ascending, columns)->columns();
  ParallelFor(values.size(), [&](size_t i) { values[i] = TakeRows(values[i], places); });
  return arrow::Table::Make(columns, std::move(values));
}

TablePtr ClusterRows::TakeFrom(const Source& source, std::span<const int64_t> ascending,
                               const SchemaPtr& columns) const {
  std::vector<TablePtr> pieces;
  if (!pq::Within(ascending, source.first, source.base_rows).empty()) {
    const pq::File base(table_.storage(), source.base);
    pieces.resize(base.row_groups().size());
    ParallelFor(pieces.size(), [&](size_t i) {
      const int64_t first = source.first + base.row_groups()[i].first_row;
      const std::span<const int64_t> numbers = pq::Within(ascending, first, base.row_groups()[i].rows);
      if (!numbers.empty()) pieces[i] = Pick(*base.Read(i, columns), numbers, first);
    });
  }
  const int64_t first = source.first + source.base_rows;
  if (const auto numbers = pq::Within(ascending, first, source.logged->num_rows()); !numbers.empty())
    pieces.push_back(Pick(*ConformStored(*source.logged, columns), numbers, first));
  return pieces.empty() ? nullptr : Concatenate(pieces, columns);
}

}  // namespace lakedex
