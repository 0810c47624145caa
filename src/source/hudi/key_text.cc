#include "source/hudi/key_text.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/util/decimal.h>
#include <arrow/util/string.h>

#include <charconv>
#include <cmath>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"

namespace lakedex::hudi {
namespace {

/// `digits` with a point after the first `whole` of them; `whole` may be negative or past their end.
std::string WithPoint(const std::string& digits, int whole) {
  if (whole <= 0) return "0." + std::string(-whole, '0') + digits;
  if (whole >= std::ssize(digits)) return digits + std::string(whole - digits.size(), '0') + ".0";
  return digits.substr(0, whole) + "." + digits.substr(whole);
}

/// BigDecimal.toString
std::string DecimalText(arrow::Decimal128 value, int scale) {
  const std::string sign = value.IsNegative() ? "-" : "";
  const std::string digits = value.ToIntegerString().substr(sign.size());
  const int whole = static_cast<int>(digits.size()) - scale;
  if (scale == 0) return sign + digits;
  if (whole - 1 >= -6) return sign + WithPoint(digits, whole);
  return fmt::format("{}{}E{}", sign, digits.size() > 1 ? WithPoint(digits, 1) : digits, whole - 1);
}

/// Double.toString and Float.toString
template <typename T>
std::string FloatText(T value) {
  if (std::isnan(value)) return "NaN";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "Infinity";
  std::array<char, 32> buffer{};
  std::string digits(buffer.begin(),
                     std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific).ptr);
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  digits.erase(digits.find('e'));
  std::erase(digits, '.');
  if (exponent >= -3 && exponent < 7) return sign + WithPoint(digits, exponent + 1);
  return fmt::format("{}{}E{}", sign, WithPoint(digits, 1), exponent);
}

std::string ValueText(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case arrow::Type::FLOAT:
      return FloatText(static_cast<const arrow::FloatArray&>(array).Value(row));
    case arrow::Type::DOUBLE:
      return FloatText(static_cast<const arrow::DoubleArray&>(array).Value(row));
    case arrow::Type::BINARY:
      return Lower(arrow::HexEncode(static_cast<const arrow::BinaryArray&>(array).GetView(row)));
    default:
      return DecimalText(arrow::Decimal128(static_cast<const arrow::Decimal128Array&>(array).GetValue(row)),
                         static_cast<const arrow::DecimalType&>(*array.type()).scale());
  }
}

ArrayPtr ArrayText(const ArrayPtr& array) {
  const arrow::Type::type type = array->type_id();
  if (type == arrow::Type::TIMESTAMP) return ArrayText(Unwrap(array->View(arrow::int64())));
  if (arrow::is_integer(type) || type == arrow::Type::BOOL || type == arrow::Type::DATE32) {
    return Unwrap(arrow::compute::Cast(*array, arrow::utf8()));
  }
  arrow::StringBuilder text;
  for (int64_t row = 0; row < array->length(); ++row) {
    Check(array->IsNull(row) ? text.AppendNull() : text.Append(ValueText(*array, row)));
  }
  return Unwrap(text.Finish());
}

}  // namespace

bool HasKeyText(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  return arrow::is_numeric(id) || arrow::is_binary_like(id) || id == arrow::Type::BOOL || id == arrow::Type::DATE32 ||
         id == arrow::Type::TIMESTAMP || id == arrow::Type::DECIMAL128;
}

ColumnPtr KeyText(const ColumnPtr& column) {
  if (column->type()->id() == arrow::Type::STRING) return column;
  return std::make_shared<arrow::ChunkedArray>(ParallelMap(column->chunks(), ArrayText), arrow::utf8());
}

ColumnPtr ParseKeyText(std::string_view text, const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::BINARY)
    Fail(ErrorKind::kUnsupported, "cannot take the binary column '{}' from a path", field.name());
  const ColumnPtr column = StringColumn({&text, 1});
  if (field.type()->id() != arrow::Type::TIMESTAMP) return Conform(column, field, Origin::kText);
  return Unwrap(Conform(column, *field.WithType(arrow::int64()), Origin::kText)->View(field.type()));
}

}  // namespace lakedex::hudi
