#pragma once

#include <arrow/type_fwd.h>

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "lakedex/options.h"

namespace lakedex::catalog {

/// Null if the properties have none.
nlohmann::json SparkSchemaIn(const Options& properties);

/// Replaces the table properties from which Spark takes a table's columns. It has the partition columns last. A column
/// keeps its comment.
void SetSparkSchema(const arrow::Schema& schema, std::span<const std::string> partition_by, Options& properties);

}  // namespace lakedex::catalog
