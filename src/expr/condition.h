#pragma once

#include <span>
#include <string>
#include <vector>

#include "expr/literal.h"
#include "expr/predicate.h"

/// The building blocks of filters. Each throws if its operands' types do not allow it.
namespace lakedex::expr {

/// A condition in SQL's three-valued logic. For a row that passes neither predicate, it is unknown.
struct Condition {
  static Condition Unknown() { return {Predicate::Never(), Predicate::Never()}; }
  static Condition Constant(bool value);

  PredicatePtr is_true;
  PredicatePtr is_false;
};

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual };
/// The comparison that holds with the operands swapped.
Comparison Mirrored(Comparison comparison);

/// The column that names lead to, through structs. Case is ignored if no name matches exactly and only one does so.
Column FindColumn(const arrow::Schema& schema, std::span<const std::string> names);

Condition Not(const Condition& condition);
Condition And(std::span<const Condition> conditions);
Condition Or(std::span<const Condition> conditions);

Condition Compare(const Column& column, Comparison comparison, const Literal& literal);
Condition Compare(const Column& left, Comparison comparison, const Column& right);
Condition IsIn(const Column& column, std::span<const Literal> literals);
Condition IsNull(const Column& column);

}  // namespace lakedex::expr
