#include "table/iceberg/metadata/partition_spec.h"

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/text.h"
#include "expr/literal.h"
#include "expr/prune.h"

namespace lakedex::iceberg {
namespace {

using arrow::Type;
using expr::Domain;

/// MurmurHash3, the x86 32-bit variant, with the seed 0.
uint32_t Murmur3(std::string_view bytes) {
  const auto scramble = [](uint32_t word) { return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593; };
  const auto length = static_cast<uint32_t>(bytes.size());
  uint32_t hash = 0;
  for (; bytes.size() >= sizeof(uint32_t); bytes.remove_prefix(sizeof(uint32_t))) {
    hash = std::rotl(hash ^ scramble(Load<uint32_t>(bytes.data())), 13) * 5 + 0xe6546b64;
  }
  uint32_t tail = 0;
  std::memcpy(&tail, bytes.data(), bytes.size());
  hash ^= scramble(tail) ^ length;
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

/// Of a scalar that holds an integer, a date or a decimal.
std::optional<Int128> NumberOf(const ScalarPtr& scalar) {
  if (!scalar || !scalar->is_valid) return std::nullopt;
  const Domain domain = expr::DomainOf(*scalar->type);
  if (domain != Domain::kExact && domain != Domain::kPointInTime) return std::nullopt;
  return std::get<Int128>(expr::ValueAt(*Unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), 0));
}

/// When the year, month, day or hour with this number begins, in nanoseconds.
std::optional<Int128> StartOf(const std::string& transform, Int128 number) {
  constexpr int kMaxMonths = 12 * 30'000;
  if (transform == "hour") return number * (kNanosPerDay / 24);
  if (transform == "day") return number * kNanosPerDay;
  const Int128 months = transform == "year" ? number * 12 : number;
  if (months < -kMaxMonths || months > kMaxMonths) return std::nullopt;
  const auto first = std::chrono::year(1970) / 1 / 1 + std::chrono::months(static_cast<int>(months));
  return Int128{std::chrono::sys_days(first).time_since_epoch().count()} * kNanosPerDay;
}

void BoundTimes(const std::string& transform, const TypePtr& type, ColumnStatistics& values) {
  const auto in_column = [&](std::optional<Int128> nanos, int shift) {
    const auto place = nanos ? expr::Locate({Domain::kPointInTime, "", *nanos + shift}, *type) : std::nullopt;
    return place ? expr::ToScalar(place->floor, type) : nullptr;
  };
  const std::optional<Int128> first = NumberOf(values.min);
  const std::optional<Int128> last = NumberOf(values.max);
  // Up to its version 0.10, Iceberg numbered the times before 1970 one too high.
  values.min = first ? in_column(StartOf(transform, *first - (*first <= 0 ? 1 : 0)), 0) : nullptr;
  values.max = last ? in_column(StartOf(transform, *last + 1), -1) : nullptr;
}

void BoundTruncated(int64_t width, const TypePtr& type, ColumnStatistics& values) {
  if (const std::optional<Int128> last = NumberOf(values.max)) {
    values.max = expr::ToScalar(*last + width - 1, type);
    const bool may_have_wrapped = !values.max || (values.min && !values.min->type->Equals(type));
    if (may_have_wrapped) values.min = nullptr;
    return;
  }
  const auto prefix = values.max && type->id() == Type::STRING ? expr::Literal::Of(*values.max) : std::nullopt;
  values.max = prefix && !prefix->is_null() ? std::make_shared<arrow::BinaryScalar>(prefix->text + '\xff') : nullptr;
}

}  // namespace

std::string DecimalBytes(Int128 unscaled) {
  std::string bytes;
  PutBigEndian(bytes, unscaled);
  while (bytes.size() > 1 && static_cast<int8_t>(bytes[0]) == static_cast<int8_t>(bytes[1]) >> 7) bytes.erase(0, 1);
  return bytes;
}

int64_t BucketOf(const arrow::Array& values, int64_t row, int64_t buckets) {
  const expr::Value value = expr::ValueAt(values, row);
  std::string bytes;
  if (const auto* text = std::get_if<std::string>(&value)) {
    bytes = *text;
  } else if (values.type_id() == Type::DECIMAL128) {
    bytes = DecimalBytes(std::get<Int128>(value));
  } else {
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(values.type().get());
    const bool is_nanos = timestamp != nullptr && timestamp->unit() == arrow::TimeUnit::NANO;
    PutLittleEndian(bytes, static_cast<int64_t>(FloorDivide(std::get<Int128>(value), is_nanos ? 1000 : 1)));
  }
  return (Murmur3(bytes) & INT32_MAX) % buckets;
}

PartitionSpec::PartitionSpec(int64_t id, const Json& stored) : id(id) {
  constexpr int32_t kFirstId = 1000;  // Version 1 need not state them.
  for (const Json& field : stored) {
    const std::string transform = Lower(field.at("transform").get<std::string>());
    const size_t bracket = std::min(transform.find('['), transform.size());
    const std::string argument =
        bracket + 2 < transform.size() ? transform.substr(bracket + 1, transform.size() - bracket - 2) : "";
    fields.push_back({.id = field.value("field-id", kFirstId + static_cast<int32_t>(fields.size())),
                      .source_id = field.value("source-id", -1),
                      .name = field.at("name"),
                      .transform = transform.substr(0, bracket),
                      .argument = ParseInteger(argument).value_or(0)});
  }
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields, [](const PartitionField& field) { return field.transform == "void"; });
}

ScalarPtr DecodeBound(std::optional<std::string_view> bytes, const TypePtr& type) {
  constexpr int kUuidBytes = 16;  // Java orders UUIDs as two signed numbers, so their bounds are not those of bytes.
  if (!bytes || (type->id() == Type::FIXED_SIZE_BINARY && type->byte_width() == kUuidBytes)) return nullptr;
  const Domain domain = expr::DomainOf(*type);
  if (domain == Domain::kBytes) return std::make_shared<arrow::BinaryScalar>(std::string(*bytes));
  if (domain == Domain::kBoolean) return bytes->size() == 1 ? arrow::MakeScalar((*bytes)[0] != 0) : nullptr;
  if (type->id() == Type::DECIMAL128) {
    const auto number =
        arrow::Decimal128::FromBigEndian(reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size());
    return number.ok() ? std::make_shared<arrow::Decimal128Scalar>(*number, type) : nullptr;
  }
  const bool is_narrow = bytes->size() == sizeof(int32_t);
  if (domain == Domain::kNone || (!is_narrow && bytes->size() != sizeof(int64_t))) return nullptr;
  if (domain == Domain::kFloat) {
    return is_narrow ? arrow::MakeScalar(Load<float>(bytes->data())) : arrow::MakeScalar(Load<double>(bytes->data()));
  }
  if (!is_narrow) return expr::ToScalar(Int128{Load<int64_t>(bytes->data())}, type);
  return expr::ToScalar(Int128{Load<int32_t>(bytes->data())},
                        domain == Domain::kExact ? arrow::int32() : arrow::date32());
}

bool PartitionFilter::MayMatch(const PartitionField& field, const PartitionSummary& summary) {
  if (!schema_.paths.contains(field.source_id)) return true;
  const bool keeps_type = field.transform == "identity" || field.transform == "truncate";
  const TypePtr type = keeps_type ? schema_.FieldOf(schema_.paths.at(field.source_id))->type() : arrow::int32();
  return MayMatch(
      field, ColumnStatistics{DecodeBound(summary.lower, type), DecodeBound(summary.upper, type), summary.has_null});
}

bool PartitionFilter::MayMatch(const PartitionField& field, const arrow::Array& value) {
  return !schema_.paths.contains(field.source_id) || MayMatch(field, expr::StatisticsOf(Unwrap(value.GetScalar(0))));
}

bool PartitionFilter::MayMatch(const PartitionField& field, const ColumnStatistics& values) {
  static const std::set<std::string> kTimes = {"year", "month", "day", "hour"};
  if (field.transform == "bucket" && field.argument > 0) {
    const std::optional<std::set<int64_t>>& buckets = Buckets(field);
    if (!buckets || (values.may_hold_null && buckets->contains(-1))) return true;
    const auto first = buckets->lower_bound(static_cast<int64_t>(NumberOf(values.min).value_or(0)));
    return values.may_hold_value && first != buckets->end() && *first <= NumberOf(values.max).value_or(INT32_MAX);
  }
  const bool is_time = kTimes.contains(field.transform);
  const bool is_truncated = field.transform == "truncate" && field.argument > 0;
  if (!is_time && !is_truncated && field.transform != "identity") return true;
  const ColumnPath& source = schema_.paths.at(field.source_id);
  return filter_.MayMatch([&](const ColumnPath& column) {
    if (column != source) return ColumnStatistics();
    ColumnStatistics known = values;
    if (is_time) BoundTimes(field.transform, schema_.FieldOf(source)->type(), known);
    if (is_truncated) BoundTruncated(field.argument, schema_.FieldOf(source)->type(), known);
    return known;
  });
}

const std::optional<std::set<int64_t>>& PartitionFilter::Buckets(const PartitionField& field) {
  const auto [entry, is_new] = buckets_.try_emplace({field.source_id, field.argument});
  if (const ArrayPtr values = is_new ? filter_.Values(schema_.paths.at(field.source_id)) : nullptr) {
    entry->second.emplace();
    for (int64_t row = 0; row < values->length(); ++row) {
      entry->second->insert(values->IsNull(row) ? -1 : BucketOf(*values, row, field.argument));
    }
  }
  return entry->second;
}

}  // namespace lakedex::iceberg
