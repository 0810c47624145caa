#include "table/iceberg/write/values.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/errors.h"
#include "expr/value.h"
#include "table/iceberg/metadata/partition_spec.h"

namespace lakedex::iceberg {

Json DatumOf(const arrow::Array& values, int64_t row) {
  using arrow::Type;
  if (values.IsNull(row)) return nullptr;
  if (values.type_id() == Type::FLOAT) return static_cast<const arrow::FloatArray&>(values).Value(row);
  if (values.type_id() == Type::DOUBLE) return static_cast<const arrow::DoubleArray&>(values).Value(row);
  if (values.type_id() == Type::BOOL) return static_cast<const arrow::BooleanArray&>(values).Value(row);
  const expr::Value value = expr::ValueAt(values, row);
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  if (values.type_id() == Type::DECIMAL128) return DecimalBytes(std::get<Int128>(value));
  return static_cast<int64_t>(std::get<Int128>(value));
}

Json DatumOf(const arrow::Scalar& value) { return DatumOf(*Unwrap(arrow::MakeArrayFromScalar(value, 1)), 0); }

Int128 UnscaledOf(const Json& decimal) {
  const auto& bytes = decimal.get_ref<const std::string&>();
  unsigned __int128 number = !bytes.empty() && bytes[0] < 0 ? -1 : 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return static_cast<Int128>(number);
}

bool IsLess(const Json& left, const Json& right, const std::string& type) {
  if (IsDecimal(type)) return UnscaledOf(left) < UnscaledOf(right);
  if (left.is_number_float() && left == right)
    return std::signbit(left.get<double>()) && !std::signbit(right.get<double>());
  return left < right;
}

std::string EncodeBound(const Json& datum, const std::string& type) {
  if (IsDecimal(type)) return DecimalBytes(UnscaledOf(datum));
  if (datum.is_string()) return datum;
  if (datum.is_boolean()) return std::string(BytesOf(datum.get<bool>()));
  if (type == "float") return std::string(BytesOf(datum.get<float>()));
  if (type == "double") return std::string(BytesOf(datum.get<double>()));
  return std::string(type == "int" || type == "date" ? BytesOf(datum.get<int32_t>()) : BytesOf(datum.get<int64_t>()));
}

std::string_view FirstCharacters(std::string_view text, int64_t count) {
  size_t length = 0;
  while (length < text.size() && ((text[length] & 0xc0) == 0x80 || count-- > 0)) ++length;
  return text.substr(0, length);
}

}  // namespace lakedex::iceberg
