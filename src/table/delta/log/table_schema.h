#pragma once

#include <set>
#include <vector>

#include "base/columns.h"
#include "format/avro/schema.h"
#include "lakedex/source.h"

namespace lakedex::delta {

struct DeltaSchema {
  /// Throws, naming it, if the table has a reader feature or a type that we lack.
  DeltaSchema(const Json& protocol, const Json& metadata);

  /// A column as data files are to have it: by its physical names and ids, and nullable.
  FieldPtr StoredField(int column) const;
  /// From a name such as "address.city" to the physical one, and back. Empty if there is no such field.
  std::string PhysicalName(const std::string& name) const { return Translate(name, /*is_physical=*/false); }
  std::string LogicalName(const std::string& name) const { return Translate(name, /*is_physical=*/true); }

  SchemaPtr arrow;
  std::vector<FieldMapping> mapping;   ///< For data files.
  std::vector<FieldMapping> physical;  ///< The names that partition values and statistics go by.
  std::set<int> partition_columns;

 private:
  std::string Translate(const std::string& name, bool is_physical) const;
};

/// What a rename notes of a field in a table without column mapping: its earlier names, the latest first.
inline constexpr const char* kFormerNamesNote = "lakedex.former.names.1";

/// The columns of a schema, with the NOT NULL of the fields within them.
arrow::FieldVector StrictFields(const Json& schema);
/// Of one that is not nested.
std::string NameOfType(const arrow::DataType& type);

}  // namespace lakedex::delta
