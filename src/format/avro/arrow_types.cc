#include "format/avro/arrow_types.h"

#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/key_value_metadata.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace lakedex::avro {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

struct LogicalType {
  const char* name;
  Kind kind;
  TypePtr type;
};

const std::vector<LogicalType>& LogicalTypes() {
  using arrow::TimeUnit;
  static const std::vector<LogicalType> types = {
      {"date", Kind::kInt, arrow::date32()},
      {"time-millis", Kind::kInt, arrow::time32(TimeUnit::MILLI)},
      {"time-micros", Kind::kLong, arrow::time64(TimeUnit::MICRO)},
      {"timestamp-millis", Kind::kLong, arrow::timestamp(TimeUnit::MILLI, "UTC")},
      {"timestamp-micros", Kind::kLong, arrow::timestamp(TimeUnit::MICRO, "UTC")},
      {"timestamp-nanos", Kind::kLong, arrow::timestamp(TimeUnit::NANO, "UTC")},
      {"local-timestamp-millis", Kind::kLong, arrow::timestamp(TimeUnit::MILLI)},
      {"local-timestamp-micros", Kind::kLong, arrow::timestamp(TimeUnit::MICRO)},
      {"local-timestamp-nanos", Kind::kLong, arrow::timestamp(TimeUnit::NANO)}};
  return types;
}

arrow::FieldVector ToArrowFields(const Schema& record) {
  arrow::FieldVector fields;
  for (const Field& field : record.children) {
    fields.push_back(ToArrowField(field.name, *field.schema));
    if (field.id < 0) continue;
    fields.back() = fields.back()->WithMetadata(arrow::key_value_metadata({"iceberg.id"}, {std::to_string(field.id)}));
  }
  return fields;
}

TypePtr ToArrowType(const std::string& name, const Schema& schema) {
  for (const LogicalType& logical : LogicalTypes()) {
    if (schema.logical_type == logical.name && schema.kind == logical.kind) return logical.type;
  }
  if (schema.logical_type == "decimal" && (schema.kind == Kind::kFixed || schema.kind == Kind::kBytes)) {
    return Unwrap(arrow::Decimal128Type::Make(schema.precision, schema.scale), ErrorKind::kUnsupported);
  }
  switch (schema.kind) {
    case Kind::kNull:
      return arrow::null();
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kInt:
      return arrow::int32();
    case Kind::kLong:
      return arrow::int64();
    case Kind::kFloat:
      return arrow::float32();
    case Kind::kDouble:
      return arrow::float64();
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kString:
    case Kind::kEnum:
      return arrow::utf8();
    case Kind::kFixed:
      return Unwrap(arrow::FixedSizeBinaryType::Make(schema.size), ErrorKind::kCorrupt);
    case Kind::kArray:
      return arrow::list(ToArrowField("element", *schema.children[0].schema));
    case Kind::kMap:
      return arrow::map(arrow::utf8(), ToArrowField("value", *schema.children[0].schema));
    case Kind::kRecord:
      return arrow::struct_(ToArrowFields(schema));
    default:
      Fail(ErrorKind::kUnsupported, "'{}' is an Avro union of several types, which is not supported", name);
  }
}

Json FromArrowField(const arrow::Field& field, const std::string& full_name);

Json FromArrowFields(const arrow::FieldVector& fields, const std::string& full_name) {
  std::vector<std::pair<std::string, Json>> members;
  for (const auto& field : fields)
    members.emplace_back(field->name(), FromArrowField(*field, full_name + "." + field->name()));
  const size_t dot = full_name.rfind('.');
  Json record = Record(full_name.substr(dot + 1), members);
  if (dot != std::string::npos) record["namespace"] = full_name.substr(0, dot);
  return record;
}

Json Fixed(int size, const std::string& space) {
  return {{"type", "fixed"}, {"name", "fixed"}, {"namespace", space}, {"size", size}};
}

Json FromArrowType(const arrow::DataType& type, const std::string& full_name) {
  for (const LogicalType& logical : LogicalTypes()) {
    if (type.Equals(logical.type))
      return {{"type", logical.kind == Kind::kInt ? "int" : "long"}, {"logicalType", logical.name}};
  }
  switch (type.id()) {
    case arrow::Type::BOOL:
      return "boolean";
    case arrow::Type::INT32:
      return "int";
    case arrow::Type::INT64:
      return "long";
    case arrow::Type::FLOAT:
      return "float";
    case arrow::Type::DOUBLE:
      return "double";
    case arrow::Type::BINARY:
      return "bytes";
    case arrow::Type::STRING:
      return "string";
    case arrow::Type::FIXED_SIZE_BINARY:
      return Fixed(type.byte_width(), full_name);
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      Json fixed = Fixed(arrow::DecimalType::DecimalSize(decimal.precision()), full_name);
      fixed.update({{"logicalType", "decimal"}, {"precision", decimal.precision()}, {"scale", decimal.scale()}});
      return fixed;
    }
    case arrow::Type::LIST:
      return ArrayOf(FromArrowField(*type.field(0), full_name));
    case arrow::Type::MAP:
      return MapOf(FromArrowField(*static_cast<const arrow::MapType&>(type).item_field(), full_name));
    case arrow::Type::STRUCT:
      return FromArrowFields(type.fields(), full_name);
    default:
      Fail(ErrorKind::kUnsupported, "Avro has no type for {}", type.ToString());
  }
}

Json FromArrowField(const arrow::Field& field, const std::string& full_name) {
  const Json type = FromArrowType(*field.type(), full_name);
  return field.nullable() ? Nullable(type) : type;
}

}  // namespace

std::shared_ptr<arrow::Field> ToArrowField(const std::string& name, const Schema& schema) {
  return arrow::field(name, ToArrowType(name, schema.NonNull()),
                      schema.NullBranch() >= 0 || schema.kind == Kind::kNull);
}

std::shared_ptr<arrow::Schema> ToArrowSchema(const Schema& record) {
  if (record.kind != Kind::kRecord) Fail(ErrorKind::kUnsupported, "its Avro schema is not a record");
  return arrow::schema(ToArrowFields(record));
}

arrow::Decimal128 ToDecimal(std::string_view bytes) {
  while (bytes.size() > sizeof(arrow::Decimal128) && bytes[0] == ((bytes[1] & 0x80) != 0 ? '\xff' : '\0')) {
    bytes.remove_prefix(1);
  }
  const auto size = static_cast<int32_t>(bytes.size());
  return Unwrap(arrow::Decimal128::FromBigEndian(reinterpret_cast<const uint8_t*>(bytes.data()), size),
                ErrorKind::kCorrupt);
}

Json FromArrowSchema(const arrow::Schema& schema, const std::string& full_name) {
  return FromArrowFields(schema.fields(), full_name);
}

}  // namespace lakedex::avro
