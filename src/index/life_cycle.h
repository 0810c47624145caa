#pragma once

#include <cstdint>
#include <string>

#include "index/indexed_table.h"
#include "lakedex/index.h"

/// What users do to indexes. Each change takes the index's lock, which dies with its process, and ends in one atomic
/// commit. Queries take no lock: until that commit they see the old state, whose segments stay until a vacuum.
namespace lakedex::indexes {

IndexInfo Create(const IndexedTable& table, const IndexDefinition& definition, const Progress& progress);
IndexInfo Refresh(const IndexedTable& table, const std::string& name, RefreshMode mode, const Progress& progress);
IndexInfo Optimize(const IndexedTable& table, const std::string& name);
void Drop(const IndexedTable& table, const std::string& name, bool purge);
IndexInfo Restore(const IndexedTable& table, const std::string& name);
/// Gives how many files it deleted.
int64_t Vacuum(const IndexedTable& table, const std::string& name);

}  // namespace lakedex::indexes
