#pragma once

#include <functional>

#include "expr/predicate.h"

namespace lakedex::expr {

/// False only if no value with these statistics passes a kValues. Bounds of a narrower type than the column's count.
bool MayPass(const Predicate& leaf, const ColumnStatistics& statistics);

/// False only if `leaf_may_pass` rules out enough of the predicate's leaves.
bool MayMatch(const Predicate& predicate, const std::function<bool(const Predicate& leaf)>& leaf_may_pass);

/// The statistics of a column that has this value, which may be null, in every row.
ColumnStatistics StatisticsOf(const ScalarPtr& constant);

/// A predicate as sources see it.
class PredicateFilter final : public SplitFilter {
 public:
  explicit PredicateFilter(PredicatePtr predicate) : predicate_(std::move(predicate)) {}
  const Predicate& predicate() const { return *predicate_; }

  bool MayMatch(const std::function<ColumnStatistics(const ColumnPath&)>& statistics) const override;
  ArrayPtr Values(const ColumnPath& column) const override;

 private:
  PredicatePtr predicate_;
};

}  // namespace lakedex::expr
