#include "query/row_count.h"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/overlap.h"
#include "base/parallel.h"
#include "source/split_reader.h"
#include "storage/locations.h"

namespace lakedex {
namespace {

/// A plan has only the splits that may match. If partition values decide that, all of their rows do.
bool IsDecidedByPartition(const expr::Predicate& filter, const SourceSplit& split) {
  const auto is_decided = [&](const expr::PredicatePtr& term) { return IsDecidedByPartition(*term, split); };
  if (filter.columns().empty())
    return filter.kind() != expr::Predicate::Kind::kTest && std::ranges::all_of(filter.terms(), is_decided);
  const expr::Column& column = filter.columns()[0];
  const ScalarPtr value =
      filter.columns().size() == 1 && column.path.size() == 1 ? split.PartitionValue(column.path[0]) : nullptr;
  return value && value->type->Equals(column.type);
}

}  // namespace

std::optional<int64_t> CountByMetadata(const Scan::Plan& plan) {
  const ReadRequest& request = plan.request();
  const auto can_count = [&](const SplitPtr& split) {
    return IsDecidedByPartition(*request.filter, *split) &&
           (split->file().format == "parquet" || split->RecordedRows());
  };
  if (!std::ranges::all_of(plan.splits(), can_count)) return std::nullopt;
  const OverlapScope overlap(IsUri(plan.table().location));
  const std::vector<int64_t> counts = ParallelMap(plan.splits(), [&](const SplitPtr& split) {
    const RowChanges changes = split->ReadChanges(arrow::schema(arrow::FieldVector()));
    return CountFileRows(*split, request.options).value_or(0) - std::ssize(changes.deleted) +
           (changes.added ? changes.added->num_rows() : 0);
  });
  return std::min(std::reduce(counts.begin(), counts.end()), request.limit.value_or(INT64_MAX));
}

int64_t EstimateRows(const Scan::Plan& plan) {
  constexpr double kUsualRowBytes = 100;
  if (plan.splits().empty()) return 0;
  const auto size_of = [](const SplitPtr& split) {
    return static_cast<double>(std::max<int64_t>(split->file().size_bytes, 1));
  };
  const SplitPtr& largest = *std::ranges::max_element(plan.splits(), {}, size_of);
  const int64_t rows = CountFileRows(*largest, plan.request().options).value_or(0);
  const double row_bytes = rows > 0 ? size_of(largest) / static_cast<double>(rows) : kUsualRowBytes;
  return std::llround(std::transform_reduce(plan.splits().begin(), plan.splits().end(), 0.0, std::plus(), size_of) /
                      row_bytes);
}

}  // namespace lakedex
