#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "lakedex/iceberg_catalog.h"
#include "table/iceberg/metadata/metadata_store.h"

/// Iceberg tables whose current metadata a catalog names.
namespace lakedex::catalog {

inline constexpr const char* kMetadataLocationProperty = "metadata_location";

/// Whether its commits go through the catalog.
bool IsIcebergEntry(const Catalog& catalog, const TableInfo& table);

/// For the options that OptionsToReach() gave.
std::shared_ptr<iceberg::MetadataStore> OpenIcebergStore(const Options& options);
/// Those by which the table is read and committed from now on. They name its folder too.
Options OptionsToReach(const std::string& catalog_uri, const std::string& name, const TableInfo& table,
                       Options options);

/// As Iceberg's engines record such a table in a metastore.
TableInfo EntryFor(TableInfo entry, const iceberg::StoredMetadata& metadata);

/// The store of a catalog whose entries only point at metadata files.
std::shared_ptr<iceberg::MetadataStore> OpenPointerStore(std::shared_ptr<Catalog> catalog, TableName name,
                                                         Options options);
/// Durably, beside the table's other metadata.
iceberg::StoredMetadata WriteMetadataFile(nlohmann::json metadata, const std::string& earlier_file,
                                          const Options& options);

/// From the answer to a load in the REST protocol.
TableInfo EntryIn(const TableName& name, const nlohmann::json& loaded, Options offered, const Options& options);

/// Makes a catalog of the user's known, and gives its URI.
std::string AddIcebergCatalog(const std::string& name, IcebergCatalog catalog);

}  // namespace lakedex::catalog
