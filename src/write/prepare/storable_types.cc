#include "write/prepare/storable_types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {
namespace {

using arrow::Type;

}  // namespace

void StorableTypes::Refuse(const std::string& column, const arrow::DataType& type, std::string_view remedy) const {
  Fail(ErrorKind::kUnsupported, "column '{}' is {}, which {} table cannot hold. {}", column, type.ToString(), format,
       remedy);
}

TypePtr StorableTypes::Decimal(const arrow::DecimalType& type, const std::string& column) const {
  const int scale = std::max(type.scale(), 0);
  const int precision = std::max(type.precision() - type.scale(), 0) + scale;
  if (precision > arrow::Decimal128Type::kMaxPrecision) Refuse(column, type, "Cast it to at most 38 digits.");
  return arrow::decimal128(precision, scale);
}

TypePtr StorableTypes::Map(const arrow::MapType& type, const std::string& column) const {
  const TypePtr key = Of(type.key_type(), column);
  if (needs_text_map_keys && key->id() != Type::STRING) Refuse(column, type, "Cast the map's keys to strings.");
  return arrow::map(key, arrow::field("value", Of(type.item_type(), column)));
}

arrow::FieldVector StorableTypes::Fields(const arrow::FieldVector& fields, const std::string& prefix) const {
  arrow::FieldVector storable;
  std::set<std::string> names;
  for (const FieldPtr& field : fields) {
    const std::string column = prefix + field->name();
    if (check_name != nullptr) check_name(field->name(), column);
    if (!names.insert(Lower(field->name())).second)
      Reject("there are two columns named '{}', if case is ignored, as Spark does. Rename one.", column);
    storable.push_back(arrow::field(field->name(), Of(field->type(), column)));
  }
  return storable;
}

TypePtr StorableTypes::Of(const TypePtr& type, const std::string& column) const {
  switch (type->id()) {
    case Type::BOOL:
    case Type::INT32:
    case Type::INT64:
    case Type::FLOAT:
    case Type::DOUBLE:
      return type;
    case Type::INT8:
    case Type::INT16:
      return has_small_integers ? type : arrow::int32();
    case Type::UINT8:
      return has_small_integers ? arrow::int16() : arrow::int32();
    case Type::UINT16:
      return arrow::int32();
    case Type::UINT32:
      return arrow::int64();
    case Type::UINT64:
      return arrow::decimal128(20, 0);
    case Type::HALF_FLOAT:
      return arrow::float32();
    case Type::NA:
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return arrow::utf8();
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return arrow::binary();
    case Type::DATE32:
    case Type::DATE64:
      return arrow::date32();
    case Type::TIME32:
    case Type::TIME64:
      if (!has_times_of_day) Refuse(column, *type, "Cast it to a number or a string.");
      return arrow::time64(arrow::TimeUnit::MICRO);
    case Type::TIMESTAMP:
      return arrow::timestamp(arrow::TimeUnit::MICRO,
                              static_cast<const arrow::TimestampType&>(*type).timezone().empty() ? "" : "UTC");
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256:
      return Decimal(static_cast<const arrow::DecimalType&>(*type), column);
    case Type::DICTIONARY:
      return Of(static_cast<const arrow::DictionaryType&>(*type).value_type(), column);
    case Type::RUN_END_ENCODED:
      return Of(static_cast<const arrow::RunEndEncodedType&>(*type).value_type(), column);
    case Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
      if (extension.extension_name() == "arrow.uuid") return arrow::utf8();
      return extension.extension_name() == "arrow.bool8" ? arrow::boolean() : Of(extension.storage_type(), column);
    }
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
      return arrow::list(arrow::field("element", Of(type->field(0)->type(), column)));
    case Type::MAP:
      return Map(static_cast<const arrow::MapType&>(*type), column);
    case Type::STRUCT:
      if (type->num_fields() == 0) Refuse(column, *type, "Give it a field, or drop it.");
      return arrow::struct_(Fields(type->fields(), column + "."));
    default:
      Refuse(column, *type, "Cast it to a number or a string.");
  }
}

}  // namespace lakedex
