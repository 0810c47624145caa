#include "format/text/debezium_values.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include <map>

#include "base/base64.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::debezium {
namespace {

using arrow::Type;

std::string TextOf(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// "MicroTimestamp" for "io.debezium.time.MicroTimestamp".
std::string LogicalName(const Json& field) {
  const std::string name = TextOf(Member(field, "name"));
  return name.starts_with("io.debezium.") || name.starts_with("org.apache.kafka.") ? name.substr(name.rfind('.') + 1)
                                                                                   : "";
}

std::optional<int> Parameter(const Json& field, std::string_view name) {
  const std::optional<int64_t> number = ParseInteger(TextOf(Member(Member(field, "parameters"), name)));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string DecimalText(const std::string& base64, int scale) {
  const std::string bytes = FromBase64(base64);
  if (std::abs(scale) > arrow::Decimal256::kMaxScale) Reject("a decimal has the scale {}", scale);
  return Unwrap(arrow::Decimal256::FromBigEndian(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                 static_cast<int32_t>(bytes.size())),
                ErrorKind::kInvalidArgument)
      .ToString(scale);
}

/// Without a schema, the digits that `decimal.handling.mode=string` sends show a point whenever the scale has one.
bool IsPreciseDecimal(const std::string& text, int scale, const Options& options) {
  const std::string mode = TextOption(options, kDecimalOption).value_or("");
  if (!mode.empty() && mode != "precise" && mode != "string")
    Reject("{} is precise or string, not '{}'", kDecimalOption, mode);
  if (!mode.empty()) return mode == "precise";
  if (text.empty() || text.size() % 4 != 0 || text.find_first_of(".-") != std::string::npos) return false;
  if (scale > 0 || !IsDigits(text)) return true;
  Reject("'{}' could be digits or base64. Set {} to string or precise, as the connector has it.", text, kDecimalOption);
}

/// Without a schema, a count since 1970 has one unit in which it falls between 1973 and 2286.
int64_t NanosPerUnit(int64_t count, const std::string& logical, const Options& options) {
  static const std::map<std::string, int64_t> kUnits = {{"Timestamp", 1'000'000},
                                                        {"MicroTimestamp", 1000},
                                                        {"NanoTimestamp", 1},
                                                        {"ms", 1'000'000},
                                                        {"us", 1000},
                                                        {"ns", 1}};
  const std::string unit = logical.empty() ? TextOption(options, kTimeUnitOption).value_or("") : logical;
  if (kUnits.contains(unit)) return kUnits.at(unit);
  for (const int64_t nanos : {1'000'000, 1000, 1}) {
    const Int128 seconds = Int128{count} * nanos / kNanosPerSecond;
    if (unit.empty() && (count == 0 || (seconds >= 100'000'000 && seconds < 10'000'000'000))) return nanos;
  }
  Reject("cannot tell the unit of the time {}. Send the events with their schemas, or set {} to ms, us or ns.", count,
         kTimeUnitOption);
}

std::string TimestampText(Int128 nanos) {
  constexpr int64_t kMaxSeconds = 300'000'000'000;
  const Int128 seconds = FloorDivide(nanos, kNanosPerSecond);
  if (seconds > kMaxSeconds || seconds < -kMaxSeconds) Reject("a time is beyond the year 9999");
  std::string text = FormatMillis(static_cast<int64_t>(seconds) * 1000);
  text.resize(text.size() - 4);
  text += fmt::format("{:09}", static_cast<int64_t>(nanos - seconds * kNanosPerSecond));
  text.erase(text.find_last_not_of('0') + 1);
  return text.substr(0, text.size() - (text.back() == '.' ? 1 : 0));
}

void DecodeTime(Json& value, const std::string& logical, const arrow::DataType& type, const Options& options) {
  const auto count = value.get<int64_t>();
  const bool is_day = logical == "Date" || (logical.empty() && type.id() == Type::DATE32);
  const std::string text =
      TimestampText(Int128{count} * (is_day ? kNanosPerDay : NanosPerUnit(count, logical, options)));
  const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type);
  value = timestamp != nullptr ? text + (timestamp->timezone().empty() ? "" : "Z")
          : is_day             ? text.substr(0, text.find('T'))
                               : text;
}

}  // namespace

const Json& FieldOf(const Json& schema, std::string_view name) {
  for (const Json& field : Member(schema, "fields")) {
    if (Member(field, "field").is_string() && field["field"].get_ref<const std::string&>() == name) return field;
  }
  static const Json kNone;
  return kNone;
}

TypePtr TypeOf(const Json& field) {
  static const std::map<std::string, TypePtr> kPlain = {{"boolean", arrow::boolean()}, {"int8", arrow::int32()},
                                                        {"int16", arrow::int32()},     {"int32", arrow::int32()},
                                                        {"int64", arrow::int64()},     {"float", arrow::float32()},
                                                        {"float32", arrow::float32()}, {"double", arrow::float64()},
                                                        {"float64", arrow::float64()}, {"bytes", arrow::binary()}};
  const std::string logical = LogicalName(field);
  const std::string type = TextOf(Member(field, "type"));
  if (logical == "Date" || logical == "IsoDate") return arrow::date32();
  if (logical.ends_with("Timestamp"))
    return arrow::timestamp(arrow::TimeUnit::MICRO,
                            logical == "ZonedTimestamp" || logical == "IsoTimestamp" ? "UTC" : "");
  if (logical == "Decimal") {
    const auto decimal = arrow::Decimal128Type::Make(Parameter(field, "connect.decimal.precision").value_or(38),
                                                     Parameter(field, "scale").value_or(0));
    return decimal.ValueOr(arrow::utf8());
  }
  if (type == "array") return arrow::list(TypeOf(Member(field, "items")));
  if (type == "map") return arrow::map(arrow::utf8(), TypeOf(Member(field, "values")));
  if (type != "struct" || logical == "VariableScaleDecimal")
    return kPlain.contains(type) ? kPlain.at(type) : arrow::utf8();
  arrow::FieldVector fields;
  for (const Json& child : Member(field, "fields"))
    fields.push_back(arrow::field(TextOf(Member(child, "field")), TypeOf(child)));
  return arrow::struct_(fields);
}

void Decode(Json& value, const Json& field, const TypePtr& type, const Options& options) {
  const std::string logical = LogicalName(field);
  const Type::type id = type ? type->id() : Type::NA;
  if (value.is_object() && value.size() == 2 && Member(value, "scale").is_number_integer() &&
      Member(value, "value").is_string() && id != Type::STRUCT) {
    value = DecimalText(value["value"], value["scale"]);
  } else if (value.is_array()) {
    for (Json& item : value)
      Decode(item, Member(field, "items"), id == Type::LIST ? type->field(0)->type() : nullptr, options);
  } else if (value.is_object() && id == Type::STRUCT) {
    for (const auto& [name, member] : value.items()) {
      const FieldPtr child = static_cast<const arrow::StructType&>(*type).GetFieldByName(name);
      Decode(member, FieldOf(field, name), child ? child->type() : nullptr, options);
    }
  } else if (value.is_string() && logical == "Decimal") {
    value = DecimalText(value, Parameter(field, "scale").value_or(0));
  } else if (value.is_string() && field.is_null() && arrow::is_decimal(id)) {
    const int scale = static_cast<const arrow::DecimalType&>(*type).scale();
    if (IsPreciseDecimal(value, scale, options)) value = DecimalText(value, scale);
  } else if (value.is_number_integer() && (id == Type::DATE32 || id == Type::TIMESTAMP)) {
    DecodeTime(value, logical, *type, options);
  }
}

bool IsUnavailable(const Json& value) {
  static const std::string kText = "__debezium_unavailable_value";
  if (value.is_array()) {
    const auto is_letter = [](const Json& number, char letter) { return number == static_cast<int>(letter); };
    return (value.size() == 1 && IsUnavailable(value[0])) ||
           std::equal(value.begin(), value.end(), kText.begin(), kText.end(), is_letter);
  }
  static const std::string kBytes = ToBase64(kText);
  return value.is_string() &&
         (value.get_ref<const std::string&>() == kText || value.get_ref<const std::string&>() == kBytes);
}

}  // namespace lakedex::debezium
