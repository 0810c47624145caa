#pragma once

#include <string>
#include <vector>

#include "base/columns.h"
#include "table/delta/log/actions.h"
#include "table/delta/log/table_schema.h"

/// Checkpoints and their sidecars in Parquet.
namespace lakedex::delta {

/// The protocol, the metadata, the txns and the domains.
Actions ReadCheckpointHeader(const std::string& location, const Options& options);
/// The adds and the sidecars. `schema` is for statistics that are stored only as structs.
Actions ReadCheckpointFiles(const std::string& location, const Options& options, const DeltaSchema& schema);
/// The removes, which may be many, as a column of RemoveType().
ColumnPtr ReadCheckpointRemoves(const std::string& location, const Options& options);

/// The columns of a checkpoint that hold neither adds nor removes. `small` stands for the format's 32-bit integers.
arrow::FieldVector HeaderColumns(const TypePtr& small);
arrow::FieldVector AddFields(const TypePtr& small);
TypePtr RemoveType();

/// A null, or a text that spells no value of the type, gives a null.
ColumnPtr ColumnOfJson(const std::vector<Json>& values, const TypePtr& type);
Json JsonAt(const arrow::Array& array, int64_t row);

}  // namespace lakedex::delta
