#pragma once

#include <string_view>

#include "base/columns.h"
#include "format/parquet/file.h"
#include "table/hudi/log/block.h"

namespace lakedex::hudi {

/// The rows of an Avro or Parquet block in the columns and types of `columns`: by `view`, or without one as
/// ConformStored() gives them.
TablePtr ReadDataBlock(const LogBlock& block, const SchemaPtr& columns,
                       const std::shared_ptr<const pq::ColumnView>& view = nullptr);

/// Those of `columns` that the block leaves as they were. Only Spark's MERGE INTO writes a block that has any.
std::set<std::string> ColumnsLeftOut(const LogBlock& block, const arrow::Schema& columns, const pq::ColumnView* view);

/// Pieces that are each small enough for a block, which must stay under 2 GiB. No rows give none.
std::vector<TablePtr> CutForBlocks(const TablePtr& rows);

/// An Avro block. `schema` is that of the rows, in ASCII.
NewBlock MakeDataBlock(std::string_view instant, const std::string& schema, const arrow::Table& rows);

}  // namespace lakedex::hudi
