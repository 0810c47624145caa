#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "base/time_text.h"
#include "format/hadoop/hive_type.h"

namespace lakedex::hadoop {

/// A value with no parts, between its stored form and Arrow: null, a boolean or what Arrow counts in, a float, the
/// digits of a decimal, or bytes.
using FlatValue = std::variant<std::monostate, int64_t, double, Int128, std::string_view>;

/// As in Hive, an integer that its type cannot hold is null, and text is cut to its type's length.
void AppendFlat(const HiveType& type, const FlatValue& value, arrow::ArrayBuilder& builder);
/// Of a row that is not null.
FlatValue FlatAt(const HiveType& type, const arrow::Array& array, int64_t row);

/// Rounds to the type's scale; null if the result has too many digits.
FlatValue FitDecimal(const HiveType& type, const arrow::Decimal256& digits, int64_t scale);
/// Throws if the nanoseconds are not whole microseconds.
FlatValue FitTimestamp(int64_t seconds, int64_t nanos);

}  // namespace lakedex::hadoop
