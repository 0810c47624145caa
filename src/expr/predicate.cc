#include "expr/predicate.h"

#include <arrow/type.h>

#include <map>

#include "expr/set_test.h"

namespace lakedex::expr {
namespace {

/// By halves, so that a long chain of ORs does not take quadratic time.
PredicatePtr MergeSets(Predicate::Kind kind, std::span<const PredicatePtr> terms) {
  if (terms.size() == 1) return terms[0];
  const Column& column = terms[0]->columns()[0];
  PredicatePtr left = MergeSets(kind, terms.first(terms.size() / 2));
  PredicatePtr right = MergeSets(kind, terms.subspan(terms.size() / 2));
  const bool is_all = kind == Predicate::Kind::kAll;
  if (left->kind() != Predicate::Kind::kValues) return left;  // A constant that decides the whole.
  if (right->kind() != Predicate::Kind::kValues) return right;
  return Predicate::In(
      column, is_all ? left->values() & right->values() : left->values() | right->values(),
      is_all ? left->passes_null() && right->passes_null() : left->passes_null() || right->passes_null());
}

int CostRank(const PredicatePtr& term) {
  if (term->kind() != Predicate::Kind::kValues) return term->kind() == Predicate::Kind::kTest ? 3 : 2;
  return DomainOf(*term->columns()[0].type) == Domain::kBytes ? 1 : 0;
}

}  // namespace

PredicatePtr Predicate::In(Column column, ValueSet values, bool passes_null) {
  if (passes_null ? values.is_all() : values.empty()) return passes_null ? Always() : Never();
  auto predicate = std::make_shared<Predicate>(Kind::kValues);
  predicate->columns_.push_back(std::move(column));
  predicate->values_ = std::move(values);
  predicate->passes_null_ = passes_null;
  return predicate;
}

PredicatePtr Predicate::Test(std::vector<Column> columns, RowTest test) {
  auto predicate = std::make_shared<Predicate>(Kind::kTest);
  predicate->columns_ = std::move(columns);
  predicate->test_ = std::move(test);
  return predicate;
}

PredicatePtr Predicate::Combine(Kind kind, const std::vector<PredicatePtr>& terms) {
  auto combined = std::make_shared<Predicate>(kind);
  std::vector<PredicatePtr>& kept = combined->terms_;
  std::map<ColumnPath, std::vector<PredicatePtr>> sets;
  for (const PredicatePtr& term : terms) {
    for (const PredicatePtr& part : term->kind_ == kind ? std::span(term->terms_) : std::span(&term, 1)) {
      (part->kind_ == Kind::kValues ? sets[part->columns_[0].path] : kept).push_back(part);
    }
  }
  for (const auto& [path, parts] : sets) kept.push_back(MergeSets(kind, parts));
  for (const PredicatePtr& term : kept) {
    if (term->is_always() || term->is_never()) return term;
  }
  if (kept.size() == 1) return kept[0];
  std::ranges::stable_sort(kept, {}, CostRank);
  return combined;
}

const RowTest& Predicate::test() const {
  std::call_once(compiled_, [&] {
    if (kind_ == Kind::kValues) test_ = MakeSetTest(*columns_[0].type, values_, passes_null_);
  });
  return test_;
}

std::vector<Column> Predicate::AllColumns() const {
  std::vector<Column> all = columns_;
  for (const PredicatePtr& term : terms_) std::ranges::move(term->AllColumns(), std::back_inserter(all));
  return all;
}

}  // namespace lakedex::expr
