#pragma once

#include <string>
#include <vector>

#include "index/sorting/run_merge.h"
#include "index/state/indexed_table.h"

namespace lakedex {

struct SortedRows {
  SchemaPtr schema;  ///< The columns of an index, indexed ones first.
  RowSource next;
};

/// The table's rows in the order of `columns`, from a covering index that starts with them. Only rows that have changed
/// since its refresh are sorted here. It gives just those columns and `others`, if these are named. Throws if the table
/// has no such index.
SortedRows ReadSorted(const IndexedTable& table, const std::vector<std::string>& columns,
                      const std::vector<std::string>* others = nullptr);

}  // namespace lakedex
