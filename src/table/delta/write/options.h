#pragma once

#include <string>
#include <vector>

#include "table/delta/log/features.h"
#include "write/core/settings.h"

/// The options of a write to a Delta table, and those that the table remembers.
namespace lakedex::delta {

/// Throws for an unknown option, and for one that only Hudi tables can honour.
WriteSettings ParseOptions(const WriteOptions& given, const Resources& resources);

/// The table that these options would create, as yet without columns.
VersionPtr NewTable(const std::string& location, const WriteSettings& settings);

/// What the options and the table together decide. Its constructor throws if they disagree.
struct Setup : RowIdentity {
  Setup(const TableVersion& table, const Options& given);

  /// The properties that the table is to have, once it has this schema. Only a table that lakedex has created
  /// remembers anything.
  Json PropertiesAfter(const TableVersion& table, const DeltaSchema& schema) const;

  Options options;  ///< With those that the table remembers.
  std::vector<std::string> partition;
  bool uses_vectors = false;
  bool keeps_key_index = false;
};

/// The key or the precombine columns that the table records in this property, by their present names.
std::vector<std::string> RecordedColumns(const TableVersion& table, const char* name);

}  // namespace lakedex::delta
