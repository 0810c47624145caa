#include "table/hudi/metadata/stats_record.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/util/decimal.h>
#include <xxhash.h>

#include <algorithm>

#include "base/base64.h"
#include "base/digest.h"
#include "base/errors.h"
#include "base/text.h"
#include "format/avro/arrow_types.h"
#include "format/avro/datum.h"
#include "storage/storage.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

using arrow::Type;

constexpr std::array kCountNames = {"valueCount", "nullCount", "totalSize", "totalUncompressedSize"};

/// The places of types in Hudi's ValueType. Each of the last three is followed by its finer units.
enum TypeNumber : uint8_t {
  kBooleanType = 2,
  kIntType,
  kLongType,
  kFloatType,
  kDoubleType,
  kStringType,
  kBytesType,
  kFixedType,
  kDecimalType,
  kDateType = 12,
  kTimeType,
  kInstantType = 15,
  kLocalTimeType = 18
};

struct StoredType {
  int number = 0;
  Wrapper wrapper = Wrapper::kNull;
};

/// As version 2 stores it; null for a type without statistics.
StoredType StoredTypeOf(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::BOOL:
      return {kBooleanType, Wrapper::kBoolean};
    case Type::INT32:
      return {kIntType, Wrapper::kInt};
    case Type::INT64:
      return {kLongType, Wrapper::kLong};
    case Type::FLOAT:
      return {kFloatType, Wrapper::kFloat};
    case Type::DOUBLE:
      return {kDoubleType, Wrapper::kDouble};
    case Type::STRING:
      return {kStringType, Wrapper::kString};
    case Type::BINARY:
      return {kBytesType, Wrapper::kBytes};
    case Type::FIXED_SIZE_BINARY:
      return {kFixedType, Wrapper::kBytes};
    case Type::DECIMAL128:
      return {kDecimalType, Wrapper::kBytes};
    case Type::DATE32:
      return {kDateType, Wrapper::kInt};
    case Type::TIME32:
      return {kTimeType, Wrapper::kInt};
    case Type::TIME64:
      return {kTimeType + 1, Wrapper::kLong};
    case Type::TIMESTAMP: {
      const auto& time = static_cast<const arrow::TimestampType&>(type);
      return {(time.timezone().empty() ? kLocalTimeType : kInstantType) + (time.unit() - arrow::TimeUnit::MILLI),
              Wrapper::kLong};
    }
    default:
      return {};
  }
}

WrappedValue Wrap(const expr::Value& value, const TypePtr& type, bool is_version_2) {
  WrappedValue wrapped = {StoredTypeOf(*type).wrapper};
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    wrapped.bytes = *bytes;
    return wrapped;
  }
  Int128 number = std::get<Int128>(value);
  wrapped.integer = static_cast<int64_t>(number);
  wrapped.real = std::bit_cast<double>(wrapped.integer < 0 ? wrapped.integer ^ INT64_MAX
                                                           : wrapped.integer);  // See expr::FloatKey().
  if (type->id() == Type::DATE32 && !is_version_2) wrapped.wrapper = Wrapper::kDate;
  if (type->id() != Type::DECIMAL128) return wrapped;
  for (int scale = static_cast<const arrow::DecimalType&>(*type).scale(); !is_version_2 && scale < kWrappedScale;
       ++scale)
    number *= 10;
  if (!is_version_2) wrapped.wrapper = Wrapper::kDecimal;
  PutBigEndian(wrapped.bytes, number);
  return wrapped;
}

bool IsLess(const WrappedValue& left, const WrappedValue& right, bool are_decimals) {
  const auto is_real = [](const WrappedValue& value) {
    return value.wrapper == Wrapper::kFloat || value.wrapper == Wrapper::kDouble;
  };
  const auto real = [&](const WrappedValue& value) {
    return expr::FloatKey(is_real(value) ? value.real : static_cast<double>(value.integer));
  };
  if (are_decimals) return avro::ToDecimal(left.bytes) < avro::ToDecimal(right.bytes);
  if (is_real(left) || is_real(right)) return real(left) < real(right);
  return left.wrapper == Wrapper::kString || left.wrapper == Wrapper::kBytes ? left.bytes < right.bytes
                                                                             : left.integer < right.integer;
}

std::string ShortHash(std::string_view name) {
  constexpr uint64_t kSeed = 0xffffffffdabadaba;
  std::string bytes;
  PutBigEndian<uint64_t>(bytes, XXH64(name.data(), name.size(), kSeed));
  return ToBase64(bytes);
}

std::string HashOfPartition(std::string_view partition) { return ShortHash(partition.empty() ? "." : partition); }

}  // namespace

void ColumnSummary::Include(const expr::Value& value) {
  if (!min || value < *min) min = value;
  if (!max || value > *max) max = value;
}

void ColumnSummary::Add(const ColumnSummary& other) {
  if (other.min) Include(*other.min);
  if (other.max) Include(*other.max);
  rows += other.rows;
  nulls += other.nulls;
  size_bytes += other.size_bytes;
  raw_bytes += other.raw_bytes;
}

void ColumnSummary::Add(const arrow::ChunkedArray& values) {
  rows += values.length();
  nulls += values.null_count();
  for (const ArrayPtr& chunk : values.chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      if (chunk->IsValid(row)) Include(expr::ValueAt(*chunk, row));
    }
  }
}

bool HasStatistics(const arrow::DataType& type, bool is_version_2) {
  constexpr int kWrappedDigits = 30;
  if (is_version_2 || type.id() != Type::DECIMAL128)
    return StoredTypeOf(type).wrapper != Wrapper::kNull && (is_version_2 || type.id() != Type::FIXED_SIZE_BINARY);
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return decimal.scale() <= kWrappedScale && decimal.precision() - decimal.scale() <= kWrappedDigits - kWrappedScale;
}

StatsRecord StatsRecord::Of(std::string file, std::string column, const ColumnSummary& summary, const TypePtr& type,
                            bool is_version_2) {
  StatsRecord record = {.file = std::move(file),
                        .column = std::move(column),
                        .counts = {summary.rows, summary.nulls, summary.size_bytes, summary.raw_bytes}};
  if (summary.min && summary.max) {
    record.min = Wrap(*summary.min, type, is_version_2);
    record.max = Wrap(*summary.max, type, is_version_2);
    if (record.min.real == 0) record.min.real = -0.0;  // In Java, that is the lower of the two zeros.
  }
  if (!is_version_2) return record;
  record.type_number = StoredTypeOf(*type).number;
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(type.get()))
    record.decimal_digits = fmt::format("{},{}", decimal->precision(), decimal->scale());
  return record;
}

StatsRecord StatsRecord::Read(const avro::Schema& schema, ByteReader& in) {
  StatsRecord record;
  Json rest;
  for (const avro::Field& field : schema.children) {
    if (field.name != "minValue" && field.name != "maxValue") {
      rest[field.name] = avro::DecodeDatum(*field.schema, in);
      continue;
    }
    WrappedValue& bound = (field.name == "minValue" ? record.min : record.max) = ReadWrapped(in);
    if (bound.wrapper == Wrapper::kArray) bound.integer = in.ZigZag();
  }
  record.file = TextMember(rest, "fileName");
  record.column = TextMember(rest, "columnName");
  std::ranges::transform(kCountNames, record.counts.begin(),
                         [&](const char* name) { return NumberMember(rest, name); });
  record.is_deleted = Member(rest, "isDeleted") == true;
  record.is_tight = Member(rest, "isTightBound") == true;
  if (const Json& type = Member(rest, "valueType"); !type.is_null()) {
    record.type_number = NumberMember(type, "typeOrdinal");
    record.decimal_digits = TextMember(type, "additionalInfo");
  }
  return record;
}

void StatsRecord::AppendTo(std::string& out) const {
  const auto put_presence = [&](bool is_present) {
    PutZigZag(out, is_present ? 1 : 0);
    return is_present;
  };
  for (const std::string* text : {&file, &column}) {
    put_presence(true);
    avro::PutString(out, *text);
  }
  for (const WrappedValue* bound : {&min, &max}) PutWrapped(out, *bound);
  for (const int64_t count : counts) {
    put_presence(true);
    PutZigZag(out, count);
  }
  out += {static_cast<char>(is_deleted), static_cast<char>(is_tight)};
  if (!put_presence(type_number.has_value())) return;
  PutZigZag(out, *type_number);
  if (put_presence(!decimal_digits.empty())) avro::PutString(out, decimal_digits);
}

std::optional<ColumnSummary> StatsRecord::SummaryAs(const TypePtr& type) const {
  ColumnSummary summary = {.rows = counts[0], .nulls = counts[1], .size_bytes = counts[2], .raw_bytes = counts[3]};
  if (min.wrapper == Wrapper::kNull && max.wrapper == Wrapper::kNull)
    return summary.rows == summary.nulls ? std::optional(summary) : std::nullopt;
  const int number = StoredTypeOf(*type).number;
  // Version 1 has a time as a bare number, and its files may have had either unit.
  const bool fits = type_number ? type_number == number || (type_number == kIntType && number == kLongType)
                                : number != kInstantType && number != kLocalTimeType;
  for (WrappedValue bound : {min, max}) {
    if (bound.wrapper == Wrapper::kArray) bound.wrapper = Wrapper::kDate;
    if (type_number == kDecimalType)
      bound = {Wrapper::kDecimal, ParseInteger(Split(decimal_digits, ',').back()).value_or(0) % 39, 0, bound.bytes};
    const bool widens_by_text = bound.wrapper == Wrapper::kFloat && number != kFloatType;
    const ScalarPtr value = fits && !widens_by_text ? ToScalar(bound, type) : nullptr;
    if (!value) return std::nullopt;
    summary.Include(expr::ValueAt(*Unwrap(arrow::MakeArrayFromScalar(*value, 1)), 0));
  }
  return summary;
}

void StatsRecord::Follow(const StatsRecord& earlier) {
  if (is_tight) return;
  for (size_t i = 0; i < counts.size(); ++i) counts[i] += earlier.counts[i];
  if (earlier.min.wrapper == Wrapper::kNull) return;
  const bool has_none = min.wrapper == Wrapper::kNull;
  const bool are_decimals = type_number == kDecimalType || min.wrapper == Wrapper::kDecimal;
  if (has_none || IsLess(earlier.min, min, are_decimals)) min = earlier.min;
  if (has_none || IsLess(max, earlier.max, are_decimals)) max = earlier.max;
  if (has_none) std::tie(type_number, decimal_digits) = std::tie(earlier.type_number, earlier.decimal_digits);
}

std::string FileStatsKey(std::string_view column, std::string_view path) {
  return ShortHash(column) + FileFilterKey(path);
}

std::string PartitionStatsKey(std::string_view column, std::string_view partition, bool is_on_expression) {
  return ShortHash(column) + (is_on_expression ? ShortHash("__partition_stat__") : "") + HashOfPartition(partition);
}

std::string FileFilterKey(std::string_view path) {
  return HashOfPartition(ParentOf(path)) + ToBase64(Md5(NameOf(path)));
}

}  // namespace lakedex::hudi
