#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "format/avro/schema.h"
#include "lakedex/source.h"

namespace lakedex::iceberg {

struct IcebergSchema {
  /// From a struct's list of fields. Throws, naming it, for a type that we lack.
  IcebergSchema(const Json& fields, const Json& name_mapping);

  int32_t IdOf(const ColumnPath& column) const;
  const FieldPtr& FieldOf(const ColumnPath& column) const;
  /// As in "address.city"; empty unless it is among `paths`.
  std::string NameOf(int32_t id) const;
  std::optional<int32_t> FindId(const std::string& name) const;
  /// Of the top-level ones among the `fields` that it was made from.
  std::map<std::string, ScalarPtr> WriteDefaults(const Json& fields) const;

  SchemaPtr arrow;
  std::vector<FieldMapping> mapping;
  std::map<int32_t, ColumnPath> paths;  ///< By field id, of those outside lists and maps.
};

TypePtr PrimitiveType(const std::string& name);

/// Whether `field` has the id, or is a struct that holds it.
bool HoldsId(const Json& field, int32_t id);

}  // namespace lakedex::iceberg
