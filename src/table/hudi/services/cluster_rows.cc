#include "table/hudi/services/cluster_rows.h"

#include <arrow/table.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "expr/value.h"
#include "index/handlers/registry.h"
#include "index/sorting/row_sorter.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/snapshot/slice_rows.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/write_snapshot.h"

namespace lakedex::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowOrder, columns, is_zorder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterTask, slices, order, files)

namespace {

/// Of rows in memory, to their size in files.
constexpr int64_t kExpansion = 5;

TablePtr SortColumnsOf(const arrow::Table& rows, const RowOrder& order) {
  std::vector<ColumnPtr> columns;
  for (const std::string& name : order.columns) columns.push_back(FindColumn(rows, name));
  return TableOf(std::move(columns));
}

/// A curve is fitted to rows from all over the slices, since the first ones are seldom like the rest.
IndexHandler::SortKey CurveFor(const Snapshot& table, const ClusterTask& task) {
  constexpr int64_t kBytesPerStride = 8 << 20;
  const SchemaPtr columns = arrow::schema(ColumnsHolding(*WithMetaColumns(*table.schema()), task.order.columns));
  int64_t stride = 0;
  for (const FileSlice& slice : task.slices) stride += SizeOf(slice);
  stride = stride / kBytesPerStride + 1;
  std::vector<TablePtr> sample;
  for (const FileSlice& slice : task.slices) {
    VisitRows(table, slice, columns, [&](const TablePtr& rows) {
      std::vector<int64_t> picked;
      for (int64_t row = 0; row < rows->num_rows(); row += stride) picked.push_back(row);
      sample.push_back(SortColumnsOf(*TakeRows(*rows, picked), task.order));
    });
  }
  return MakeZOrderHandler()->Order(*Unwrap(arrow::ConcatenateTables(sample)));
}

/// The rows as they are to be written, and how many they are.
std::pair<RowSource, int64_t> InOrder(const Snapshot& table, const ClusterTask& task, const SchemaPtr& schema) {
  const IndexHandler::SortKey curve =
      task.order.is_zorder && task.order.columns.size() > 1 ? CurveFor(table, task) : nullptr;
  KeyFunction key = [curve, order = task.order](const arrow::Table& rows) {
    const TablePtr values = SortColumnsOf(rows, order);
    return curve ? curve(*values) : NaturalKeys(values->columns());
  };
  RowSorter sorted(schema, [&](const arrow::Table& /*sample*/) { return key; });
  const auto unsorted = std::make_shared<Spool>(table.resources().limits->spill_bytes);
  const bool sorts = !task.order.columns.empty();
  int64_t count = 0;
  for (const FileSlice& slice : task.slices) {
    VisitRows(table, slice, schema, [&](const TablePtr& rows) {
      count += rows->num_rows();
      sorts ? sorted.Add(rows) : unsorted->Add(rows);
    });
  }
  return {sorts ? std::move(sorted).Finish() : Spool::Read(unsorted, 0, unsorted->size()), count};
}

std::vector<FileChange> WriteGroups(const TaskContext& context, const std::vector<ClusterTask>& tasks) {
  const WriteSnapshot& table = SnapshotOf(context);
  const SchemaPtr schema = WithMetaColumns(*table.schema());
  return Flatten(ParallelMap("cluster", tasks, [&](const ClusterTask& task) {
    auto [source, count] = InOrder(table, task, schema);
    RowCutter rows(std::move(source));
    const int64_t file_count = std::min(std::ssize(task.files), count);
    std::vector<FileChange> files(task.files.begin(), task.files.begin() + file_count);
    for (int64_t i = 0; i < file_count; ++i) {
      const int64_t share = count * (i + 1) / file_count - count * i / file_count;
      StoreNewBaseFile(table.storage(), schema, rows, share, table.settings().files, files[i]);
    }
    return files;
  }));
}

constexpr Job kWriteGroups = {"cluster", WriteGroups};

}  // namespace

void CheckOrder(const Snapshot& table, const RowOrder& order) {
  constexpr size_t kMaxZOrderColumns = 8;
  if (order.is_zorder && order.columns.size() > kMaxZOrderColumns)
    Reject("Z-order takes {} columns at most, and is of most use with two or three", kMaxZOrderColumns);
  if (!table.schema()) return;
  const SchemaPtr schema = WithMetaColumns(*table.schema());
  for (const std::string& name : order.columns) {
    const FieldPtr field = FindField(*schema, name);
    if (!field)
      Reject("cannot sort by '{}': there is no such column.{}", name, DidYouMean(name, schema->field_names()));
    if (expr::DomainOf(*field->type()) == expr::Domain::kNone)
      Reject("cannot sort by '{}', which is {}. Use a column of plain values.", name, field->type()->ToString());
  }
}

std::vector<FileChange> RunClusterTasks(const TaskContext& context, std::vector<ClusterTask> tasks) {
  const auto cost_of = [](const ClusterTask& task) {
    Cost cost;
    for (const FileSlice& slice : task.slices) cost.held_bytes += kExpansion * SizeOf(slice);
    return cost;
  };
  return Flatten(kWriteGroups.Run(context, CutIntoTasks(context.resources(), std::move(tasks), cost_of)));
}

void AddClusterJobs(Jobs& jobs) { kWriteGroups.AddTo(jobs); }

}  // namespace lakedex::hudi
