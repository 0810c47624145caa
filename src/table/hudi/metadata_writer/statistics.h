#pragma once

#include "table/hudi/metadata_writer/data_file_values.h"
#include "table/hudi/metadata_writer/spark_indexes.h"

namespace lakedex::hudi::metadata {

/// For an index of statistics, as in EditIndexes(). That of columns also edits the statistics of partitions, which are
/// each made anew from those of the partition's newest files.
void EditStatistics(const Snapshot& table, const MetadataSettings& settings, const IndexDefinition& index,
                    const MetadataTable* stored, const FileEvents& events, std::map<std::string, IndexEdit>& edits);

/// Shows the function's result for each value of the index's column. Gives the counts of rows and of nulls.
ColumnSummary VisitResults(const DataFileValues& file, const arrow::Schema& schema, const IndexDefinition& index,
                           const IndexFunction& function,
                           const std::function<void(const IndexFunction::Result&)>& visit);

}  // namespace lakedex::hudi::metadata
