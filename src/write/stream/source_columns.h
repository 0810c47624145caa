#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "format/debezium/event.h"
#include "write/core/schema_change.h"
#include "write/core/writable_snapshot.h"

/// How a table's columns follow those of its source.
namespace lakedex {

/// The fields of one schema of the source, by the table's names for them.
using FieldsByColumn = std::map<std::string, const debezium::SourceType*>;

struct SourceColumns {
  std::map<const debezium::SourceType*, FieldsByColumn> by_row_type;
  arrow::FieldVector fields;  ///< The table's, and then the new ones. Only its values can show a null type.
  SchemaChange change;        ///< If it is not empty, it must be made first, and nothing else here counts.
};

/// Notes in `source` what the events show. Throws if they may mean a rename, or else a drop and an add.
SourceColumns FollowColumns(const WritableSnapshot& table, std::span<const debezium::Event* const> events,
                            SourceState& source);

/// Whether the table's settings let a write add columns and widen them.
bool MayEvolve(const WriteSettings& settings);

}  // namespace lakedex
