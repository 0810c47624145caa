#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>

#include "api/guarded.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "format/parquet/spec.h"
#include "format/parquet/stored_bounds.h"
#include "index/coverage.h"
#include "lakedex/table.h"
#include "source/source_position.h"
#include "source/stored_fields.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

expr::Value ValueOf(const ScalarPtr& scalar) {
  return expr::ValueAt(*Unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), 0);
}

/// Unknown unless they are values of rows. A writer may cut long ones short.
ColumnStatistics FooterBounds(const pq::File& file, int leaf) {
  ColumnStatistics all = {.may_hold_null = false, .may_hold_value = false};
  for (const pq::RowGroup& group : file.row_groups()) {
    const ColumnStatistics part = pq::ChunkBounds(file, group, leaf);
    all.may_hold_null = all.may_hold_null || part.may_hold_null;
    if (!part.may_hold_value) continue;
    if (!part.min || !part.max) return {};
    const thrift::Value& stated = group.chunks[leaf][pq::chunk::kMeta][pq::chunk_meta::kStatistics];
    if (stated.NumberOr(pq::statistics::kMinIsExact, 1) == 0 || stated.NumberOr(pq::statistics::kMaxIsExact, 1) == 0)
      return {};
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
  const std::vector<FieldMapping> mapping = split.Mapping() != nullptr ? *split.Mapping() : table.snapshot->Mapping();
  const arrow::FieldVector stored = parquet ? parquet->layout()->schema()->fields() : arrow::FieldVector();
  const StoredFields fields(stored);
  for (int column = table.snapshot->meta_column_count(); column < schema->num_fields(); ++column) {
    if (schema->field(column)->name() == kSourcePosition) continue;
    // The bounds in a table's own metadata are for skipping, and may be wider than the values.
    const ScalarPtr constant = split.PartitionValue(column);
    const int field = fields.Find(mapping[column]);
    const bool is_flat = parquet && field >= 0 && !arrow::is_nested(stored[field]->type()->id());
    file.columns.push_back(constant  ? expr::StatisticsOf(constant)
                           : is_flat ? FooterBounds(*parquet, parquet->layout()->FindLeaf(stored[field]->name()))
                                     : ColumnStatistics());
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
