#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"

/// The Avro schema that a table's commits record, as JSON text.
namespace lakedex::hudi {

/// Without the meta columns. A vector is a list.
SchemaPtr ArrowSchemaOf(std::string_view avro);

std::vector<std::string> VectorColumnsOf(std::string_view avro);

/// With a string column at the end for each of the names that it lacks.
std::string WithStringColumns(const std::string& avro, const std::vector<std::string>& names);

/// The schema of rows that have the columns of `stored`. Those that `avro` lacks are strings, as the meta columns are.
std::string AvroSchemaOfRows(std::string_view avro, const arrow::Schema& stored);

}  // namespace lakedex::hudi
