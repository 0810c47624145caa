#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lakedex/table.h"

/// Iceberg tables in a catalog that lakedex has no client for. See docs/catalogs.md.
namespace lakedex {

/// It speaks the JSON of Iceberg's REST protocol. With an empty `request` it loads the table; otherwise it commits the
/// request's `updates` if its `requirements` hold. It gives the table's `metadata-location` and `metadata`, and any
/// `config` for storage; or nothing, if another writer came first. It throws kCommitUnknown if a commit may have
/// landed.
using IcebergCatalog = std::function<std::optional<std::string>(const std::string& table, const std::string& request)>;

/// A table that is read and committed through `catalog`, which this process keeps under `catalog_name` from now on.
Table OpenIcebergTable(const std::string& catalog_name, IcebergCatalog catalog, const std::string& table,
                       const Options& options = {});

}  // namespace lakedex
