#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/columns.h"

namespace lakedex::hudi {

/// The branches of the union that holds a value of any type. Inside an array, and in statistics, the last is a date.
enum class Wrapper : uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTimeMicros,
  kTimestampMicros,
  kArray
};

/// The scale of a decimal in that union.
inline constexpr int kWrappedScale = 15;

/// The ordering value of a delete, or a bound of a column.
struct WrappedValue {
  Wrapper wrapper = Wrapper::kNull;
  int64_t integer = 0;  ///< For a decimal, its scale.
  double real = 0;
  std::string bytes;
};

/// It reads nothing after the branch of a Wrapper::kArray.
WrappedValue ReadWrapped(ByteReader& in);
void PutWrapped(std::string& out, const WrappedValue& value);

/// Null if the value is of another kind than `type`. Dates and times come as such or as plain numbers.
ScalarPtr ToScalar(const WrappedValue& value, const TypePtr& type);

}  // namespace lakedex::hudi
