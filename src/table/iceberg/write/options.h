#pragma once

#include <string>
#include <vector>

#include "table/iceberg/metadata/iceberg_schema.h"
#include "table/iceberg/metadata/properties.h"
#include "table/iceberg/metadata/table_metadata.h"
#include "table/iceberg/write/partitioning.h"
#include "table/iceberg/write/schema_draft.h"
#include "write/files/file_options.h"

/// The options of a write to an Iceberg table, and those that the table remembers.
namespace lakedex::iceberg {

/// Set for an UPDATE, since a table may store its changes in another way than those of a MERGE.
inline constexpr const char* kIsUpdateOption = "lakedex.iceberg.is_update";

/// Throws for a value that Iceberg's engines would not take.
void CheckProperties(const Options& properties);

WriteSettings ParseOptions(const WriteOptions& given, const Resources& resources);

/// The table that these options would create, as yet without columns.
Json NewTable(const std::string& location, const WriteSettings& settings);

/// As kKeyProperty has them.
std::string IdsOf(const std::vector<std::string>& columns, const IcebergSchema& schema);

/// Those that lakedex has recorded; or else, for the key, the identifier fields of `stored`.
RowIdentity RecordedIdentity(const TableMetadata& table, const Json& stored, const IcebergSchema& schema);

/// What the options and the table together decide. Its constructor throws if they disagree.
struct Setup : RowIdentity {
  Setup(const TableMetadata& table, const IcebergSchema& schema, const WriteSettings& given);

  /// The properties that are to change, once the table has this schema. Only a table that lakedex has created
  /// remembers anything.
  Options ChangedProperties(const TableMetadata& table, const SchemaDraft& after) const;

  Options options;  ///< With those that the table remembers.
  std::string branch;
  std::vector<PartitionTerm> partition_by;  ///< As given.
  bool marks_deletes = false;
  bool keeps_key_index = false;
};

}  // namespace lakedex::iceberg
