#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "index/state/indexed_table.h"

#include "table/hive/hive_source.h"

/// From what a catalog says of a table to the table itself.
namespace lakedex::catalog {

inline constexpr const char* kStorageHandlerProperty = "storage_handler";
inline constexpr const char* kReadOptimizedProperty = "hoodie.query.as.ro.table";

/// The name of its source: hudi, delta, iceberg, parquet or orc; or hive if the catalog alone describes it.
std::string SourceOf(const TableInfo& table);

/// How the files of a Hive table, or of one of its partitions, are stored. Throws if lakedex cannot read them.
hive::Files FilesOf(const TableInfo& table, const StorageInfo& storage);

/// Its own `hoodie.*` and `lakedex.*` properties count as options, under `options`.
Options OptionsOf(const TableInfo& table, Options options);
/// The table is not yet Opened().
IndexedTable FindTable(Catalog& catalog, const TableInfo& table, const Options& options);

/// If the options name a catalog and not yet a table of it, the table that has this name there.
std::optional<IndexedTable> FindByName(const std::string& name, const Options& options);

/// Those that were added, and those that the catalog finds.
std::vector<PartitionInfo> AllPartitions(Catalog& catalog, const TableInfo& table, const Options& options);
/// Those that have a folder under the table's location.
std::vector<PartitionInfo> PartitionsOnStorage(const TableInfo& table, const Options& options);
/// Adds those of `partitions` that the catalog lacks, and with `drops_others` drops the rest.
void RegisterPartitions(Catalog& catalog, const TableInfo& table, std::vector<PartitionInfo> partitions,
                        bool drops_others);

}  // namespace lakedex::catalog
