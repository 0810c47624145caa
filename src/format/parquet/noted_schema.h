#pragma once

#include "format/parquet/file.h"

namespace lakedex::pq {

/// Arrow notes its own schema in a footer, with types that Parquet lacks. Null unless there is such a note, and its
/// columns are those of `stored`.
SchemaPtr NotedSchema(const KeyValues& footer, const arrow::Schema& stored);

}  // namespace lakedex::pq
