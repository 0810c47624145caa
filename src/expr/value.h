#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "base/columns.h"
#include "base/time_text.h"
#include "expr/interval_set.h"

namespace lakedex {}

namespace lakedex::expr {

/// A column's value in a form that sorts as the value does and has a successor: the bytes of text and binary, the
/// FloatKey() of a float, and for every other type the integer that Arrow stores.
using Value = std::variant<Int128, std::string>;
using ValueSet = IntervalSet<Value>;

/// What a type's values can be compared with.
enum class Domain : uint8_t { kNone, kBoolean, kExact, kFloat, kBytes, kPointInTime, kTimeOfDay, kDuration };
Domain DomainOf(const arrow::DataType& type);

/// As in SQL engines, NaN equals itself and is above all other numbers, and the two zeros are one.
inline constexpr int64_t kNanKey = INT64_MAX;
inline int64_t FloatKey(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  if (value != value) return kNanKey;
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

Value Successor(Value value);
/// The set of exactly these values, in any order.
ValueSet SetOf(std::vector<Value> values);
/// The members of a set that is a list of single values or short runs.
std::optional<std::vector<Value>> Members(const ValueSet& set);

/// The value of a row that is not null.
Value ValueAt(const arrow::Array& array, int64_t row);
/// Appends bytes that equal another row's if the two values are equal or both null. Any number may follow each other.
void AppendKey(const arrow::Array& array, int64_t row, std::string& key);
/// Values that the type cannot hold are left out.
ArrayPtr ToArray(std::span<const Value> values, const TypePtr& type);
/// Null if the type cannot hold the value.
ScalarPtr ToScalar(const Value& value, const TypePtr& type);

}  // namespace lakedex::expr
