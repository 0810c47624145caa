#include "expr/prune.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/scalar.h>

#include <cmath>

#include "expr/literal.h"

namespace lakedex::expr {
namespace {

bool IsNan(const ScalarPtr& bound) {
  return bound && arrow::is_floating(bound->type->id()) && std::isnan(Literal::Of(*bound).value_or(Literal()).real);
}

std::optional<Value> BoundIn(const arrow::DataType& type, const ScalarPtr& bound, bool is_upper) {
  const std::optional<Literal> literal = bound ? Literal::Of(*bound) : std::nullopt;
  std::optional<Place> place = literal ? Locate(*literal, type) : std::nullopt;
  if (!place) return std::nullopt;
  return is_upper && !place->is_exact ? Successor(place->floor) : std::move(place->floor);
}

/// A kValues on the column, or a constant, that every row passes which passes `predicate`.
PredicatePtr Implied(const PredicatePtr& predicate, const ColumnPath& column) {
  if (predicate->kind() == Predicate::Kind::kTest) return Predicate::Always();
  if (predicate->kind() == Predicate::Kind::kValues) {
    return predicate->columns()[0].path == column ? predicate : Predicate::Always();
  }
  std::vector<PredicatePtr> terms;
  for (const PredicatePtr& term : predicate->terms()) terms.push_back(Implied(term, column));
  return predicate->kind() == Predicate::Kind::kAll ? Predicate::All(terms) : Predicate::Any(terms);
}

}  // namespace

bool MayPass(const Predicate& leaf, const ColumnStatistics& statistics) {
  if (leaf.passes_null() && statistics.may_hold_null) return true;
  if (!statistics.may_hold_value || leaf.values().empty()) return false;
  if (IsNan(statistics.min) || IsNan(statistics.max)) return true;  // A writer that met NaN may have lost its way.
  const arrow::DataType& type = *leaf.columns()[0].type;
  if (DomainOf(type) == Domain::kFloat && statistics.may_hold_nan && leaf.values().Contains(Int128{kNanKey})) {
    return true;
  }
  return leaf.values().Overlaps(BoundIn(type, statistics.min, false), BoundIn(type, statistics.max, true));
}

bool MayMatch(const Predicate& predicate, const std::function<bool(const Predicate& leaf)>& leaf_may_pass) {
  const auto may_match = [&](const PredicatePtr& term) { return MayMatch(*term, leaf_may_pass); };
  if (predicate.kind() == Predicate::Kind::kAll) return std::ranges::all_of(predicate.terms(), may_match);
  if (predicate.kind() == Predicate::Kind::kAny) return std::ranges::any_of(predicate.terms(), may_match);
  return leaf_may_pass(predicate);
}

ColumnStatistics StatisticsOf(const ScalarPtr& constant) {
  return {.min = constant,
          .max = constant,
          .may_hold_null = !constant->is_valid,
          .may_hold_value = constant->is_valid,
          .may_hold_nan = IsNan(constant)};
}

bool PredicateFilter::MayMatch(const std::function<ColumnStatistics(const ColumnPath&)>& statistics) const {
  return expr::MayMatch(*predicate_, [&](const Predicate& leaf) {
    return leaf.kind() == Predicate::Kind::kTest || MayPass(leaf, statistics(leaf.columns()[0].path));
  });
}

ArrayPtr PredicateFilter::Values(const ColumnPath& column) const {
  const PredicatePtr implied = Implied(predicate_, column);
  if (implied->kind() != Predicate::Kind::kValues) return nullptr;
  const TypePtr& type = implied->columns()[0].type;
  // One float key stands for both zeros, and one for every NaN.
  if (DomainOf(*type) == Domain::kFloat || DomainOf(*type) == Domain::kNone) return nullptr;
  const std::optional<std::vector<Value>> members = Members(implied->values());
  if (!members) return nullptr;
  arrow::ArrayVector parts = {ToArray(*members, type)};
  if (implied->passes_null()) parts.push_back(NullColumn(type, 1)->chunk(0));
  return Contiguous(arrow::ChunkedArray(std::move(parts)));
}

}  // namespace lakedex::expr
