#include "table/hudi/write/sample.h"

#include <arrow/table.h>

#include <algorithm>
#include <numeric>

#include "format/parquet/column_access.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/stored_columns.h"

namespace lakedex::hudi {
namespace {

constexpr size_t kSlices = 16;

TablePtr FirstRows(const Snapshot& table, const FileSlice& slice, const SchemaPtr& columns, int64_t count) {
  if (!slice.base) return MergeLogs(table, slice, nullptr, columns).appended->Slice(0, count);
  const std::unique_ptr<pq::File> base = OpenBaseFile(table, slice);
  std::vector<int64_t> positions = Sequence(std::min(count, base->rows()));
  std::vector<ColumnPtr> values;
  for (const FieldPtr& field : columns->fields()) values.push_back(pq::ReadAt(*base, field, positions));
  return arrow::Table::Make(columns, std::move(values));
}

}  // namespace

std::vector<FileSlice> SampleSlices(const Snapshot& table) {
  const std::vector<std::string> partitions = table.Partitions();
  std::vector<FileSlice> slices;
  for (size_t i = 0; i < partitions.size(); i += partitions.size() / kSlices + 1)
    std::ranges::move(table.Slices(partitions[i]), std::back_inserter(slices));
  return slices.empty() ? table.AllSlices() : slices;
}

std::vector<SliceSample> SampleRows(const Snapshot& table, const SchemaPtr& columns, int64_t rows_per_slice) {
  const std::vector<FileSlice> slices = SampleSlices(table);
  std::vector<SliceSample> samples;
  for (size_t i = 0; i < slices.size(); i += slices.size() / kSlices + 1) {
    TablePtr rows = FirstRows(table, slices[i], columns, rows_per_slice);
    if (rows->num_rows() > 0) samples.push_back({slices[i], std::move(rows)});
  }
  return samples;
}

}  // namespace lakedex::hudi
