#include "expr/evaluate.h"

#include <arrow/array/util.h>
#include <arrow/chunked_array.h>

#include <algorithm>
#include <cstring>

#include "base/errors.h"

namespace lakedex::expr {

Rows RowBlock::SelectByReading(const Predicate& leaf, std::span<const int32_t> rows) {
  constexpr size_t kStepRows = 64 << 10;
  std::vector<ColumnPtr> columns;
  for (const Column& column : leaf.columns()) columns.push_back(Read(column, rows));
  Rows passing;
  for (size_t first = 0; first < rows.size(); first += kStepRows) {
    std::vector<uint8_t> passes(std::min(kStepRows, rows.size() - first));
    std::vector<ArrayPtr> arrays;
    arrays.reserve(columns.size());
    for (const ColumnPtr& column : columns) {
      arrays.push_back(Contiguous(*column->Slice(static_cast<int64_t>(first), std::ssize(passes))));
    }
    leaf.test()(arrays, passes);
    AppendPassing(rows.subspan(first, passes.size()), passes, passing);
  }
  return passing;
}

Rows Evaluate(const Predicate& predicate, RowBlock& block, Rows rows) {
  if (rows.empty()) return rows;
  if (predicate.kind() == Predicate::Kind::kAll) {
    for (const PredicatePtr& term : predicate.terms()) rows = Evaluate(*term, block, std::move(rows));
    return rows;
  }
  if (predicate.kind() != Predicate::Kind::kAny) return block.Select(predicate, rows);
  Rows passing;
  for (const PredicatePtr& term : predicate.terms()) {
    const Rows found = Evaluate(*term, block, rows);
    if (found.empty()) continue;
    Rows undecided;
    Rows merged;
    std::ranges::set_difference(rows, found, std::back_inserter(undecided));
    std::ranges::merge(passing, found, std::back_inserter(merged));
    rows = std::move(undecided);
    passing = std::move(merged);
  }
  return passing;
}

bool Passes(const Predicate& leaf, const arrow::Scalar& value) {
  const ArrayPtr array = Unwrap(arrow::MakeArrayFromScalar(value, 1));
  uint8_t passes = 0;
  leaf.test()({&array, 1}, {&passes, 1});
  return passes != 0;
}

void AppendPassing(std::span<const int32_t> rows, std::span<const uint8_t> passes, Rows& out) {
  const auto* first =
      static_cast<const uint8_t*>(passes.empty() ? nullptr : std::memchr(passes.data(), 1, passes.size()));
  if (first == nullptr) return;
  size_t count = out.size();
  out.resize(count + rows.size());
  for (size_t i = first - passes.data(); i < rows.size(); ++i) {
    out[count] = rows[i];
    count += passes[i];
  }
  out.resize(count);
}

}  // namespace lakedex::expr
