#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>

#include "api/guarded.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "format/parquet/stored_bounds.h"
#include "index/coverage.h"
#include "lakedex/table.h"
#include "source/source_position.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

expr::Value ValueOf(const ScalarPtr& scalar) {
  return expr::ValueAt(*Unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), 0);
}

ColumnStatistics FooterBounds(const pq::File& file, int leaf) {
  ColumnStatistics all = {.may_hold_null = false, .may_hold_value = false};
  for (const pq::RowGroup& group : file.row_groups()) {
    const ColumnStatistics part = pq::ChunkBounds(file, group, leaf);
    all.may_hold_null = all.may_hold_null || part.may_hold_null;
    if (!part.may_hold_value) continue;
    if (!part.min || !part.max) return {};
    all.may_hold_value = true;
    if (!all.min || ValueOf(part.min) < ValueOf(all.min)) all.min = part.min;
    if (!all.max || ValueOf(part.max) > ValueOf(all.max)) all.max = part.max;
  }
  return all;
}

void AddColumns(const IndexedTable& table, const SourceSplit& split, FileStatistics& file) {
  std::optional<pq::File> parquet;
  if (split.file().format == "parquet") {
    parquet.emplace(OpenFile(file.location, table.options), file.location);
    file.rows = parquet->rows();
  }
  const SchemaPtr schema = table.snapshot->schema();
  const std::vector<FieldMapping> mapping = table.snapshot->Mapping();
  for (int column = table.snapshot->meta_column_count(); column < schema->num_fields(); ++column) {
    if (schema->field(column)->name() == kSourcePosition) continue;
    const ScalarPtr constant = split.PartitionValue(column);
    ColumnStatistics known = constant ? expr::StatisticsOf(constant) : split.Statistics({column});
    // Where files go by field ids, the same name may be another column's.
    const bool goes_by_name = !mapping[column].id && !mapping[column].names.empty();
    const int leaf = parquet && goes_by_name ? parquet->layout()->FindLeaf(mapping[column].names[0]) : -1;
    file.columns.push_back(constant || known.min || leaf < 0 ? std::move(known) : FooterBounds(*parquet, leaf));
  }
}

}  // namespace

std::vector<FileStatistics> Table::Statistics(int64_t max_files) const {
  return Guarded(options_, [&] {
    const IndexedTable table = Inner(*this).Opened();
    const std::vector<SplitPtr> splits = AllFileSplits(table);
    std::vector<FileStatistics> files;
    for (const SplitPtr& split : splits)
      files.push_back({split->file().location, split->file().size_bytes, split->file().rows});
    const auto count = static_cast<size_t>(std::clamp<int64_t>(max_files, 0, std::ssize(files)));
    ParallelFor(count, [&](size_t i) {
      const size_t chosen = i * files.size() / count;
      AddColumns(table, *splits[chosen], files[chosen]);
    });
    return files;
  });
}

}  // namespace lakedex
