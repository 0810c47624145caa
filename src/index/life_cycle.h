#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "index/build_plan.h"
#include "index/state/indexed_table.h"
#include "lakedex/index.h"

/// What users do to indexes. Each change takes the index's lock, which dies with its process, and ends in one atomic
/// commit. Queries take no lock: until that commit they see the old state, whose segments stay until the next one.
namespace lakedex::indexes {

/// What Hive's statements can say of an index besides its definition.
struct Setup {
  std::vector<std::string> partition_by;
  IndexTableSpec table;  ///< For a kind that uses one.
  bool is_deferred = false;
  bool may_exist = false;  ///< An active index of that name, kind and columns is then left as it is.
};

/// The state that Create() would start from. Throws if it would.
IndexState Validate(const IndexedTable& table, const IndexDefinition& definition, const Setup& setup);
IndexInfo Create(const IndexedTable& table, const IndexDefinition& definition, const Progress& progress,
                 const Setup& setup = {});
/// Absent if there is no such index.
std::optional<IndexState> Find(const IndexedTable& table, const std::string& name);
/// An index table then holds the table's present files alone, and what it held is deleted at once.
IndexInfo Refresh(const IndexedTable& table, const std::string& name, RefreshMode mode, const Progress& progress,
                  const PartitionSpec& partition = {});
/// Adds them to those that it has.
void SetProperties(const IndexedTable& table, const std::string& name, const Options& properties);
IndexInfo Optimize(const IndexedTable& table, const std::string& name);
/// If the index holds values that went with deleted files, refreshes it and deletes the entries of earlier versions.
void ShedDeletedFiles(const IndexedTable& table, const std::string& name);
void Drop(const IndexedTable& table, const std::string& name, bool purge);
IndexInfo Restore(const IndexedTable& table, const std::string& name);
/// Gives how many files it deleted.
int64_t Vacuum(const IndexedTable& table, const std::string& name);

}  // namespace lakedex::indexes
