#include "format/hadoop/flat_value.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/util/decimal.h>
#include <arrow/util/utf8.h>

#include <utility>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/unicode.h"

namespace lakedex::hadoop {
namespace {

using arrow::Type;

template <typename ArrowType>
arrow::Status AppendInteger(const FlatValue& value, arrow::ArrayBuilder& builder) {
  using Stored = typename ArrowType::c_type;
  const int64_t number = std::get<int64_t>(value);
  if (!std::in_range<Stored>(number)) return builder.AppendNull();
  return static_cast<arrow::NumericBuilder<ArrowType>&>(builder).Append(static_cast<Stored>(number));
}

std::string_view FirstCharacters(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) != 0x80 && count-- == 0) return text.substr(0, i);
  }
  return text;
}

/// As Java shows them, bytes that are not UTF-8 become U+FFFD.
arrow::Status AppendText(const HiveType& type, std::string_view text, arrow::StringBuilder& builder) {
  static const bool kIsReady = (arrow::util::InitializeUTF8(), true);
  std::string mended;
  if (kIsReady && !arrow::util::ValidateUTF8(text)) text = mended = MendUtf8(text);
  if (type.max_characters > 0) text = FirstCharacters(text, type.max_characters);
  return builder.Append(type.is_padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text);
}

arrow::Status Append(const HiveType& type, const FlatValue& value, arrow::ArrayBuilder& builder) {
  switch (value.index() == 0 ? Type::NA : type.arrow->id()) {
    case Type::BOOL:
      return static_cast<arrow::BooleanBuilder&>(builder).Append(std::get<int64_t>(value) != 0);
    case Type::INT8:
      return AppendInteger<arrow::Int8Type>(value, builder);
    case Type::INT16:
      return AppendInteger<arrow::Int16Type>(value, builder);
    case Type::INT32:
      return AppendInteger<arrow::Int32Type>(value, builder);
    case Type::INT64:
      return AppendInteger<arrow::Int64Type>(value, builder);
    case Type::DATE32:
      return AppendInteger<arrow::Date32Type>(value, builder);
    case Type::TIMESTAMP:
      return AppendInteger<arrow::TimestampType>(value, builder);
    case Type::FLOAT:
      return static_cast<arrow::FloatBuilder&>(builder).Append(static_cast<float>(std::get<double>(value)));
    case Type::DOUBLE:
      return static_cast<arrow::DoubleBuilder&>(builder).Append(std::get<double>(value));
    case Type::DECIMAL128:
      return static_cast<arrow::FixedSizeBinaryBuilder&>(builder).Append(BytesOf(std::get<Int128>(value)));
    case Type::STRING:
      return AppendText(type, std::get<std::string_view>(value), static_cast<arrow::StringBuilder&>(builder));
    case Type::BINARY:
      return static_cast<arrow::BinaryBuilder&>(builder).Append(std::get<std::string_view>(value));
    default:
      return builder.AppendNull();
  }
}

}  // namespace

void AppendFlat(const HiveType& type, const FlatValue& value, arrow::ArrayBuilder& builder) {
  if (const arrow::Status status = Append(type, value, builder); !status.ok()) Check(status);
}

FlatValue FlatAt(const HiveType& type, const arrow::Array& array, int64_t row) {
  const arrow::ArrayData& data = *array.data();
  switch (array.type_id()) {
    case Type::BOOL:
      return static_cast<int64_t>(static_cast<const arrow::BooleanArray&>(array).Value(row));
    case Type::INT8:
      return int64_t{data.GetValues<int8_t>(1)[row]};
    case Type::INT16:
      return int64_t{data.GetValues<int16_t>(1)[row]};
    case Type::INT32:
    case Type::DATE32:
      return int64_t{data.GetValues<int32_t>(1)[row]};
    case Type::FLOAT:
      return double{data.GetValues<float>(1)[row]};
    case Type::DOUBLE:
      return data.GetValues<double>(1)[row];
    case Type::DECIMAL128:
      return Load<Int128>(static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row).data());
    case Type::STRING:
    case Type::BINARY:
      break;
    default:
      return data.GetValues<int64_t>(1)[row];
  }
  const std::string_view bytes = static_cast<const arrow::BinaryArray&>(array).GetView(row);
  if (type.max_characters > 0 && FirstCharacters(bytes, type.max_characters) != bytes)
    Reject("'{:.80}' is too long for {}", bytes, type.name);
  return bytes;
}

FlatValue FitDecimal(const HiveType& type, const arrow::Decimal256& digits, int64_t scale) {
  constexpr int kMaxDigits = arrow::Decimal256::kMaxPrecision;
  const auto& wanted = static_cast<const arrow::DecimalType&>(*type.arrow);
  const int64_t excess = scale - wanted.scale();
  if (digits == 0 || excess > kMaxDigits) return Int128{0};
  if (-excess >= wanted.precision() || !digits.FitsInPrecision(std::min<int>(kMaxDigits, kMaxDigits + excess)))
    return {};
  const arrow::BasicDecimal256 scaled =
      excess > 0 ? digits.ReduceScaleBy(static_cast<int>(excess)) : digits.IncreaseScaleBy(static_cast<int>(-excess));
  if (!scaled.FitsInPrecision(wanted.precision())) return {};
  return Load<Int128>(reinterpret_cast<const char*>(scaled.native_endian_bytes()));
}

FlatValue FitTimestamp(int64_t seconds, int64_t nanos) {
  if (nanos % 1000 != 0) {
    Fail(ErrorKind::kUnsupported,
         "a timestamp has nanoseconds, and lakedex keeps microseconds. In text, declare the column as a string.");
  }
  const Int128 micros = Int128{seconds} * 1'000'000 + nanos / 1000;
  return micros < INT64_MIN || micros > INT64_MAX ? FlatValue() : FlatValue(static_cast<int64_t>(micros));
}

}  // namespace lakedex::hadoop
