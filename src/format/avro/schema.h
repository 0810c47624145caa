#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex {
using Json = nlohmann::json;
}

namespace lakedex::avro {

enum class Kind : uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kArray,
  kMap,
  kRecord,
  kUnion
};

struct Schema;
using SchemaPtr = std::shared_ptr<const Schema>;

struct Field {
  std::string name;
  SchemaPtr schema;
  int id = -1;  ///< Iceberg's "field-id".
};

/// A parsed Avro schema. Named types are resolved; one that contains itself is refused.
struct Schema {
  static SchemaPtr Parse(std::string_view json);
  static SchemaPtr FromJson(const Json& json);

  /// For a union of null and one other type, that type; otherwise this schema.
  const Schema& NonNull() const;
  /// The union's null branch, or -1.
  int NullBranch() const;

  Kind kind = Kind::kNull;
  std::string name;
  std::string logical_type;
  int size = 0;  ///< Of a fixed.
  int precision = 0;
  int scale = 0;
  std::vector<std::string> symbols;
  std::vector<Field> children;  ///< A record's fields, a union's branches, or the item of an array or map.
};

/// Pieces of schema JSON, for the records that we write.
Json Nullable(const Json& type);
Json ArrayOf(const Json& items);
Json MapOf(const Json& values);
/// A nullable field gets the default null.
Json Record(std::string_view name, const std::vector<std::pair<std::string, Json>>& fields);

}  // namespace lakedex::avro
