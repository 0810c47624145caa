#pragma once

#include <arrow/type_fwd.h>

#include <span>
#include <string>

#include "lakedex/options.h"

namespace lakedex::catalog {

/// Replaces the table properties from which Spark takes a table's columns. It has the partition columns last.
void SetSparkSchema(const arrow::Schema& schema, std::span<const std::string> partition_by, Options& properties);

}  // namespace lakedex::catalog
