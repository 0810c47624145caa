#pragma once

#include <string>

#include "base/columns.h"
#include "format/text/input_files.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/snapshot/snapshot.h"
#include "write/core/schema_change.h"
#include "write/core/writable_snapshot.h"

namespace lakedex::hudi {

/// The schema that the table has once these rows are written to it: with their new columns and wider
/// types, in the nearest types that Hudi can hold without loss. Throws, naming the column, if there are none.
TableSchema SchemaAfter(const Snapshot& table, const InputRows& input, const WriteSettings& settings);

/// The same after a change whose types Hudi can hold. Throws for a name that it cannot.
TableSchema SchemaAfter(const Snapshot& table, const SchemaChange& change);

/// What renames have recorded of a column, the latest first.
std::vector<std::string> FormerNamesOf(const Snapshot& table, const std::string& column);

/// The columns whose types were guessed, from text or from nulls alone; none if such a write widens nothing.
std::vector<std::string> ColumnsThatMayWiden(const Snapshot& table, const WriteSettings& settings);

}  // namespace lakedex::hudi
