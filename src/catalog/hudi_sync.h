#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "lakedex/commit.h"
#include "table/hudi/snapshot/snapshot.h"
#include "write/write.h"

/// Registers Hudi tables in a catalog as Hudi's own sync does, by its `hoodie.datasource.hive_sync.*` options.
namespace lakedex::catalog {

/// Creates or updates the entry `wanted`, whose name, type and any properties of its own are given.
void RegisterHudiTable(Catalog& catalog, const hudi::Snapshot& table, const TableInfo& wanted, const Options& options);

/// Under its name, and for merge-on-read under that with `_ro` and `_rt` too. Gives the names.
std::vector<std::string> SyncHudiTable(Catalog& catalog, const hudi::Snapshot& table, const Options& options);

/// Opens the table with the given options, runs `change` on it, and then the sync that they ask for, if they do.
/// Options at fault are refused first; the commit stands whatever happens after it, so a failure then is one of its
/// warnings. The same goes for the refresh of the secondary indexes that is then due.
Commit WriteAndSync(const IndexedTable& table, const WriteOptions& given,
                    const std::function<Commit(WritableTable&)>& change, bool dry_run = false);

/// The format of the table at `location`, or else that of a new one. Throws if the storage is read-only, or if
/// the options ask for another format than the table has.
IndexedTable TableToWrite(const std::string& location, const WriteOptions& given, const Resources& resources);

}  // namespace lakedex::catalog
