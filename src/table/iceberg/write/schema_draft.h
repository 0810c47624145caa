#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "table/iceberg/metadata/iceberg_schema.h"
#include "table/iceberg/metadata/table_metadata.h"
#include "write/core/schema_change.h"
#include "write/core/writable_snapshot.h"
#include "write/prepare/storable_types.h"

namespace lakedex::iceberg {

/// The ids of the columns whose types were guessed from text.
inline constexpr const char* kGuessedProperty = "lakedex.guessed.1";

inline const StorableTypes kStorableTypes = {.format = "an Iceberg", .has_times_of_day = true};

/// A table's schema, as a commit is to leave it. A column whose new type is not one of Iceberg's promotions gets new
/// field ids, and so needs every file written anew.
class SchemaDraft {
 public:
  explicit SchemaDraft(const TableMetadata& table);
  explicit SchemaDraft(const TableSchema& schema);

  /// As the metadata has it, but without a schema id.
  const Json& json() const { return json_; }
  int32_t last_id() const { return last_id_; }
  IcebergSchema Parsed() const { return {json_.at("fields"), nullptr}; }
  TableSchema ToSchema() const;
  std::vector<std::string> Guessed() const;

  /// Takes in the new fields and the wider types of `after`, which starts with the present columns. The new columns of
  /// `guessed` are noted as such.
  void Evolve(const arrow::FieldVector& after, const std::vector<std::string>& guessed);
  void Alter(const SchemaChange& change);
  /// Makes the key the identifier fields, which are required, if Iceberg allows that of its columns.
  void Identify(const std::vector<std::string>& key);

  /// Whether a column of `before` has lost its id.
  bool Replaces(const std::string& column, const SchemaDraft& before) const;

 private:
  Json NewFields(const arrow::FieldVector& fields);
  Json NewType(const arrow::DataType& type);
  void Promote(Json& type, const arrow::DataType& before, const arrow::DataType& after);
  void Retype(Json& field, const arrow::DataType& before, const TypePtr& after);

  Json json_;
  int32_t last_id_ = 0;
  std::set<int32_t> guessed_;
};

/// The columns as files have them, with their field ids.
struct StoredStyle {
  bool is_strict = false;    ///< Nested fields that are required are not nullable.
  bool marks_uuids = false;  ///< They have Arrow's type for that, and not 16 bytes.
};
FieldPtr StoredField(const Json& field, StoredStyle style = {});

}  // namespace lakedex::iceberg
