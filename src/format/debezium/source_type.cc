#include "format/debezium/source_type.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/unicode.h"

namespace lakedex::debezium {
namespace {

using Spelling = SourceType::Spelling;

/// "MicroTimestamp" for "io.debezium.time.MicroTimestamp".
std::string_view LogicalName(const JsonNode& field) {
  const std::string_view name = field["name"].text;
  return name.starts_with("io.debezium.") || name.starts_with("org.apache.kafka.") ? name.substr(name.rfind('.') + 1)
                                                                                   : "";
}

void ParseDecimal(const JsonNode& parameters, SourceType& type) {
  constexpr int64_t kMaxDigits = arrow::Decimal128Type::kMaxPrecision;
  constexpr int64_t kMaxScale = 1 << 14;
  const int64_t precision = ParseInteger(parameters["connect.decimal.precision"].text).value_or(kMaxDigits);
  type.spelling = Spelling::kDecimal;
  type.scale = static_cast<int>(std::clamp(ParseInteger(parameters["scale"].text).value_or(0), -kMaxScale, kMaxScale));
  const bool fits = precision > 0 && precision <= kMaxDigits && type.scale >= 0 && type.scale <= precision;
  type.arrow = fits ? arrow::decimal128(static_cast<int>(precision), type.scale) : UnsizedDecimal();
}

/// The arrays for which the connector has a placeholder are those of text, UUIDs, bytes, integers and dates.
bool HasPlaceholder(const JsonNode& items) {
  const std::string_view type = items["type"].text;
  const std::string_view logical = LogicalName(items);
  if (!logical.empty()) return logical == "Json" || logical == "Uuid" || logical == "Date";
  return type == "string" || type == "bytes" || type == "int32" || type == "int64";
}

void ParseNested(const JsonNode& field, SourceType& type) {
  if (field["type"].text == "struct") {
    arrow::FieldVector fields;
    for (const JsonNode& child : field["fields"]) {
      type.children.push_back(SourceType::Parse(child));
      fields.push_back(arrow::field(type.children.back().name, type.children.back().arrow));
    }
    type.arrow = arrow::struct_(fields);
  } else if (field["type"].text == "array") {
    type.arrow =
        arrow::list(arrow::field("element", type.children.emplace_back(SourceType::Parse(field["items"])).arrow));
    type.may_hide_as_null = !HasPlaceholder(field["items"]);
  } else {
    type.arrow = arrow::map(arrow::utf8(), type.children.emplace_back(SourceType::Parse(field["values"])).arrow);
  }
}

const SourceType& UnknownType() {
  static const SourceType unknown;
  return unknown;
}

}  // namespace

SourceType SourceType::Parse(const JsonNode& field) {
  static const std::map<std::string_view, TypePtr> kPlain = {
      {"boolean", arrow::boolean()}, {"int8", arrow::int32()},     {"int16", arrow::int32()},
      {"int32", arrow::int32()},     {"int64", arrow::int64()},    {"float", arrow::float32()},
      {"float32", arrow::float32()}, {"double", arrow::float64()}, {"float64", arrow::float64()},
      {"bytes", arrow::binary()}};
  static const std::map<std::string_view, int64_t> kTicks = {
      {"Timestamp", 1'000'000}, {"MicroTimestamp", 1000}, {"NanoTimestamp", 1}};
  const std::string_view logical = LogicalName(field);
  const std::string_view kind = field["type"].text;
  SourceType type = {.name = std::string(field["field"].text), .spelling = Spelling::kPlain};
  if (!field["default"].is_null()) field.AppendJson(type.with_default);
  if (logical == "Decimal") {
    ParseDecimal(field["parameters"], type);
  } else if (logical == "VariableScaleDecimal") {
    type.spelling = Spelling::kUnsized;
    type.arrow = UnsizedDecimal();
  } else if (logical == "Date" || logical == "IsoDate") {
    type.spelling = logical == "Date" ? Spelling::kDays : Spelling::kPlain;
    type.arrow = arrow::date32();
  } else if (logical == "Time" || logical == "MicroTime") {
    type.spelling = Spelling::kTimeOfDay;
    type.nanos_per_tick = logical == "Time" ? 1'000'000 : 1000;
    type.arrow = arrow::int64();
  } else if (kTicks.contains(logical)) {
    type.spelling = Spelling::kTicks;
    type.nanos_per_tick = kTicks.at(logical);
    type.arrow = arrow::timestamp(arrow::TimeUnit::MICRO);
  } else if (logical.ends_with("Timestamp")) {
    type.arrow = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  } else if (kind == "struct" || kind == "array" || kind == "map") {
    ParseNested(field, type);
  } else {
    type.arrow = kPlain.contains(kind) ? kPlain.at(kind) : arrow::utf8();
    type.may_hide_as_null = logical == "Bits";
  }
  return type;
}

const SourceType& SourceType::Child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &SourceType::name);
  return found != children.end() ? *found : UnknownType();
}

const SourceType& SourceType::Item() const { return children.empty() ? UnknownType() : children[0]; }

TypePtr UnsizedDecimal() { return arrow::decimal128(arrow::Decimal128Type::kMaxPrecision, 10); }

std::string Unmangled(std::string_view name) {
  std::string bytes;
  for (const char16_t unit : ToUtf16(name)) {
    if (unit >= 0x80 && unit < 0xff80) return std::string(name);
    bytes.push_back(static_cast<char>(unit));
  }
  return IsUtf8(bytes) ? bytes : std::string(name);
}

bool IsUnavailable(const JsonNode& value) {
  constexpr std::string_view kText = "__debezium_unavailable_value";
  constexpr std::string_view kBase64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
  constexpr std::string_view kHstore = R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})";
  constexpr std::string_view kUuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";  // It is made from the MD5 of the text.
  if (value.extent == 1) return value.text == kText || value.text == kBase64 || value.text == kHstore;
  const JsonNode& first = *value.begin();
  if (value.kind == JsonNode::Kind::kObject) return value.extent == 2 && first.name == kText;
  if (value.extent == 2) return first.text == kUuid || IsUnavailable(first);
  return std::equal(&first, &value + value.extent, kText.begin(), kText.end(),
                    [](const JsonNode& number, char letter) { return ParseInteger(number.text) == letter; });
}

}  // namespace lakedex::debezium
