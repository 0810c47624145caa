#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "lakedex/commit.h"
#include "source/hudi/snapshot.h"
#include "write/write.h"

/// Registers Hudi tables in a catalog as Hudi's own sync does, by its `hoodie.datasource.hive_sync.*` options.
namespace lakedex::catalog {

/// Creates or updates the entry `wanted`, whose name, type and any properties of its own are given.
void RegisterHudiTable(Catalog& catalog, const hudi::Snapshot& table, const TableInfo& wanted, const Options& options);

/// Under its name, and for merge-on-read under that with `_ro` and `_rt` too. Gives the names.
std::vector<std::string> SyncHudiTable(Catalog& catalog, const hudi::Snapshot& table, const Options& options);

/// Runs `write`, and then the sync that its options ask for, if they do. Options at fault are refused first; the commit
/// stands whatever happens after it, so a failure then is one of its warnings.
Commit SyncAfter(const std::shared_ptr<Storage>& folder, const Options& options, const std::function<Commit()>& write);

template <typename Rows>
Commit WriteAndSync(const std::shared_ptr<Storage>& folder, const Rows& rows, const WriteOptions& options) {
  return SyncAfter(folder, options.options, [&] { return WriteRows(folder, rows, options); });
}

}  // namespace lakedex::catalog
