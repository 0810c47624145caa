#pragma once

#include <string>
#include <vector>

#include "index/state/indexed_table.h"

/// A table that we write records where else it has indexes, so that cleaning and purging reach them.
namespace lakedex {

/// Records the table's index location, if it has one. A table that cannot be written records nothing.
void RecordIndexHome(const IndexedTable& table);

struct HomedIndex {
  IndexedTable table;  ///< With the index's location among its options.
  std::string name;
};

/// The folders that may be indexes of this table: in its own folder, at the location given, and at those recorded.
/// Outside its own folder, those that are another table's indexes, or none at all, are left out.
std::vector<HomedIndex> IndexesAnywhere(const IndexedTable& table);

}  // namespace lakedex
