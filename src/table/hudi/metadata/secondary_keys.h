#pragma once

#include <string>
#include <vector>

#include "base/columns.h"
#include "table/hudi/metadata/index_definitions.h"

/// A secondary index has one key for each row, and nothing else: the row's value, a `$`, and its record key.
namespace lakedex::hudi {

/// Whether Hudi spells values of this type as we do.
bool HasSecondaryKeys(const arrow::DataType& type);

/// For each value, the start of the keys of its rows.
std::vector<std::string> SecondaryPrefixes(const ColumnPtr& values);

/// For each of `rows`, which have the indexed column. It is empty for a row that the index leaves out.
std::vector<std::string> SecondaryKeys(const IndexDefinition& index, const arrow::Table& rows,
                                       const arrow::ChunkedArray& record_keys);

/// The start of a key, up to and with its `$`.
std::string_view PrefixOf(std::string_view key);
std::string RecordKeyOf(std::string_view key);

}  // namespace lakedex::hudi
