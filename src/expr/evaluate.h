#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/predicate.h"

namespace lakedex::expr {

/// Rows of a block, ascending.
using Rows = std::vector<int32_t>;

/// Rows whose columns are read only when, and only where, a predicate needs them.
class RowBlock {
 public:
  virtual ~RowBlock() = default;
  virtual ColumnPtr Read(const Column& column, std::span<const int32_t> rows) = 0;
  /// Those of `rows` that pass a kValues or a kTest.
  virtual Rows Select(const Predicate& leaf, std::span<const int32_t> rows) = 0;

 protected:
  /// Select(), for a block that knows no quicker way.
  Rows SelectByReading(const Predicate& leaf, std::span<const int32_t> rows);
};

/// Those of `rows` that pass. Each term sees only the rows that the terms before it left undecided.
Rows Evaluate(const Predicate& predicate, RowBlock& block, Rows rows);

/// Whether a one-column leaf passes the value.
bool Passes(const Predicate& leaf, const arrow::Scalar& value);

/// Appends each of `rows` whose flag is set.
void AppendPassing(std::span<const int32_t> rows, std::span<const uint8_t> passes, Rows& out);

}  // namespace lakedex::expr
