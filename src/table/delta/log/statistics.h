#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "format/parquet/writer.h"
#include "table/delta/log/table_schema.h"

/// The statistics of a data file, which the log holds as JSON text and a checkpoint may hold as a struct.
namespace lakedex::delta {

/// Of the file that `writer` has all the rows of. `wants` is asked about each column outside a struct, and each field
/// in one, by its physical names with dots between them.
std::string DescribeFile(const pq::Writer& writer, int64_t rows, const std::function<bool(const std::string&)>& wants);

/// The same statistics once a deletion vector hides some of the `rows`. Every digit stays.
std::string Loosened(const std::string& statistics, int64_t rows);

TypePtr ParsedStatisticsType(const DeltaSchema& schema);
/// From one of those structs; empty if it is null.
std::string StatisticsText(const arrow::Array& parsed, int64_t row);
/// With each number as text, for ColumnOfJson().
Json StatisticsAsJson(const std::string& statistics);

}  // namespace lakedex::delta
