#include "query/plan.h"

#include <arrow/table.h>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hudi/log_merge.h"
#include "source/hudi/meta_columns.h"

namespace lakedex {

Scan::Plan::Plan(std::shared_ptr<const hudi::Snapshot> table, const ScanOptions& options)
    : table_(std::move(table)), slices_(table_->AllSlices()) {
  const SchemaPtr stored = table_->schema() ? table_->schema() : arrow::schema(arrow::FieldVector{});
  const SchemaPtr all = hudi::WithMetaColumns(*stored);
  arrow::FieldVector fields;
  for (const std::string& name : options.columns.value_or(stored->field_names())) {
    fields.push_back(all->GetFieldByName(name));
    if (!fields.back()) Reject("the table has no column '{}'.{}", name, DidYouMean(name, all->field_names()));
  }
  schema_ = arrow::schema(std::move(fields));
  if (options.meta) schema_ = hudi::WithMetaColumns(*hudi::WithoutMetaColumns(*schema_));
  for (FileSlice& slice : slices_) {
    if (options.read_optimized) slice.logs.clear();
  }
}

TablePtr Scan::Plan::Read(const FileSlice& slice) const {
  std::optional<pq::File> base;
  if (slice.base) base.emplace(table_->storage(), slice.base->path);
  std::vector<TablePtr> parts(base ? base->row_groups().size() : 0);
  ParallelFor(parts.size(), [&](size_t i) { parts[i] = base->Read(i, schema_); });
  parts.push_back(Unwrap(arrow::Table::MakeEmpty(schema_)));
  if (slice.logs.empty()) return Unwrap(arrow::ConcatenateTables(parts));

  const pq::Edit edit = hudi::MergeLogs(*table_, slice, base ? &*base : nullptr, schema_);
  parts.push_back(ConformStored(*edit.replacements, schema_));
  parts.push_back(ConformStored(*edit.appended, schema_));
  const TablePtr all = Unwrap(arrow::ConcatenateTables(parts));
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < all->num_rows(); ++row) {
    if (!std::ranges::binary_search(edit.replaced, row) && !std::ranges::binary_search(edit.deleted, row)) {
      kept.push_back(row);
    }
  }
  return TakeRows(*all, kept);
}

}  // namespace lakedex
