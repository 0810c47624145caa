#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "expr/value.h"
#include "lakedex/source.h"

namespace lakedex::expr {

struct Column {
  ColumnPath path;
  TypePtr type;
  std::string name;  ///< With dots, for messages.
};

/// Sets `passes[row]` to 1 or 0, given one array for each column of a predicate.
using RowTest = std::function<void(std::span<const ArrayPtr> columns, std::span<uint8_t> passes)>;

class Predicate;
using PredicatePtr = std::shared_ptr<const Predicate>;

/// A filter bound to a schema, in a normal form: a row passes or it does not. Negations and unknowns are gone, and all
/// the comparisons that a term makes of one column are a single set of values.
class Predicate {
 public:
  enum class Kind : uint8_t {
    kAll,     ///< Of the terms; with none, always true.
    kAny,     ///< Of the terms; with none, never true.
    kValues,  ///< The column's value is in a set.
    kTest,    ///< Anything else. Nothing is known of it but its result.
  };

  static PredicatePtr Always() { return All({}); }
  static PredicatePtr Never() { return Any({}); }
  static PredicatePtr All(const std::vector<PredicatePtr>& terms) { return Combine(Kind::kAll, terms); }
  static PredicatePtr Any(const std::vector<PredicatePtr>& terms) { return Combine(Kind::kAny, terms); }
  static PredicatePtr In(Column column, ValueSet values, bool passes_null = false);
  static PredicatePtr Test(std::vector<Column> columns, RowTest test);

  explicit Predicate(Kind kind) : kind_(kind) {}

  Kind kind() const { return kind_; }
  bool is_always() const { return kind_ == Kind::kAll && terms_.empty(); }
  bool is_never() const { return kind_ == Kind::kAny && terms_.empty(); }
  /// Cheapest first.
  const std::vector<PredicatePtr>& terms() const { return terms_; }
  /// Of a kValues or kTest.
  const std::vector<Column>& columns() const { return columns_; }
  const RowTest& test() const;
  /// Of a kValues.
  const ValueSet& values() const { return values_; }
  bool passes_null() const { return passes_null_; }

  /// Every column in the whole tree, some more than once.
  std::vector<Column> AllColumns() const;

 private:
  static PredicatePtr Combine(Kind kind, const std::vector<PredicatePtr>& terms);

  Kind kind_;
  std::vector<PredicatePtr> terms_;
  std::vector<Column> columns_;
  ValueSet values_;
  bool passes_null_ = false;
  mutable std::once_flag compiled_;
  mutable RowTest test_;
};

/// The terms that a row must all pass: those of a kAll, or else the predicate itself.
inline std::vector<PredicatePtr> Conjuncts(const PredicatePtr& predicate) {
  return predicate->kind() == Predicate::Kind::kAll ? predicate->terms() : std::vector<PredicatePtr>{predicate};
}

}  // namespace lakedex::expr
