#include "write/core/row_order.h"

#include <arrow/table.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "expr/value.h"
#include "index/handlers/registry.h"
#include "index/sorting/row_sorter.h"
#include "source/file_slices.h"

namespace lakedex {
namespace {

TablePtr SortColumnsOf(const arrow::Table& rows, const RowOrder& order) {
  std::vector<ColumnPtr> columns;
  for (const std::string& name : order.columns) columns.push_back(FindColumn(rows, name));
  return TableOf(std::move(columns));
}

/// A curve is fitted to rows from all over the slices, since the first ones are seldom like the rest.
IndexHandler::SortKey CurveFor(const ClusterTask& task, const arrow::Schema& schema, const SliceReader& read) {
  constexpr int64_t kBytesPerStride = 8 << 20;
  const SchemaPtr columns = arrow::schema(ColumnsHolding(schema, task.order.columns));
  int64_t stride = 0;
  for (const FileSlice& slice : task.slices) stride += SizeOf(slice);
  stride = stride / kBytesPerStride + 1;
  std::vector<TablePtr> sample = {SortColumnsOf(*Unwrap(arrow::Table::MakeEmpty(columns)), task.order)};
  for (const FileSlice& slice : task.slices) {
    read(slice, columns, [&](const TablePtr& rows) {
      std::vector<int64_t> picked;
      for (int64_t row = 0; row < rows->num_rows(); row += stride) picked.push_back(row);
      sample.push_back(SortColumnsOf(*TakeRows(*rows, picked), task.order));
    });
  }
  return MakeZOrderHandler()->Order(*Unwrap(arrow::ConcatenateTables(sample)));
}

/// The rows as they are to be written, and how many they are.
std::pair<RowSource, int64_t> InOrder(const ClusterTask& task, const SchemaPtr& schema, const Limits& limits,
                                      const SliceReader& read) {
  const IndexHandler::SortKey curve =
      task.order.is_zorder && task.order.columns.size() > 1 ? CurveFor(task, *schema, read) : nullptr;
  KeyFunction key = [curve, order = task.order](const arrow::Table& rows) {
    const TablePtr values = SortColumnsOf(rows, order);
    return curve ? curve(*values) : NaturalKeys(values->columns());
  };
  RowSorter sorted(schema, [&](const arrow::Table& /*sample*/) { return key; });
  const auto unsorted = std::make_shared<Spool>(limits.spill_bytes);
  const bool sorts = !task.order.columns.empty();
  int64_t count = 0;
  for (const FileSlice& slice : task.slices) {
    read(slice, schema, [&](const TablePtr& rows) {
      count += rows->num_rows();
      sorts ? sorted.Add(rows) : unsorted->Add(rows);
    });
  }
  return {sorts ? std::move(sorted).Finish() : Spool::Read(unsorted, 0, unsorted->size()), count};
}

}  // namespace

void RowOrder::Check(const SchemaPtr& schema) const {
  constexpr size_t kMaxZOrderColumns = 8;
  if (is_zorder && columns.size() > kMaxZOrderColumns)
    Reject("Z-order takes {} columns at most, and is of most use with two or three", kMaxZOrderColumns);
  if (!schema) return;
  for (const std::string& name : columns) {
    const FieldPtr field = FindField(*schema, name);
    if (!field)
      Reject("cannot sort by '{}': there is no such column.{}", name, DidYouMean(name, schema->field_names()));
    if (expr::DomainOf(*field->type()) == expr::Domain::kNone)
      Reject("cannot sort by '{}', which is {}. Use a column of plain values.", name, field->type()->ToString());
  }
}

Cost CostOfClustering(const ClusterTask& task) {
  constexpr int64_t kExpansion = 5;  // Of rows in memory, to their size in files.
  Cost cost;
  for (const FileSlice& slice : task.slices) cost.held_bytes += kExpansion * SizeOf(slice);
  return cost;
}

std::vector<FileChange> WriteInOrder(const ClusterTask& task, const SchemaPtr& schema, const Limits& limits,
                                     const SliceReader& read, const FileStorer& store) {
  auto [source, count] = InOrder(task, schema, limits, read);
  RowCutter rows(std::move(source));
  const int64_t file_count = std::min(std::ssize(task.files), count);
  std::vector<FileChange> files(task.files.begin(), task.files.begin() + file_count);
  for (int64_t i = 0; i < file_count; ++i) store(rows, count * (i + 1) / file_count - count * i / file_count, files[i]);
  return files;
}

}  // namespace lakedex
