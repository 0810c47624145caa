#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "table/hudi/options/metadata_settings.h"
#include "table/hudi/snapshot/snapshot.h"
#include "table/hudi/write/write_snapshot.h"

/// Creates and drops the metadata table and its partitions. Each is whole before it is listed in the data table's
/// properties, and is unlisted before it is touched.
namespace lakedex::hudi::metadata {

/// Drops every partition but `kept`; with none kept, the whole metadata table. Gives the data table's new properties.
TableConfig KeepOnly(const Snapshot& table, const std::set<std::string>& kept);

/// Replaces the metadata table by one made from the table's files, with the indexes of `wanted`.
/// `coming_keys` are about to be added. Gives the data table's new properties.
TableConfig Build(const WriteSnapshot& table, const MetadataSettings& wanted, int64_t coming_keys = 0);

}  // namespace lakedex::hudi::metadata
