#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "source/hudi/snapshot.h"
#include "write/metadata/wishes.h"

/// Creates and drops the metadata table and its partitions. Each is whole before it is listed in the data table's
/// properties, and is unlisted before it is touched.
namespace lakedex::metadata {

/// Drops every partition but `kept`; with none kept, the whole metadata table. Gives the data table's new properties.
hudi::TableConfig KeepOnly(const hudi::Snapshot& table, const std::set<std::string>& kept);

/// Replaces the metadata table by one made from the table's files, with the record index of `wishes`, if any.
/// `coming_keys` are about to be added. Gives the data table's new properties.
hudi::TableConfig Build(const hudi::Snapshot& table, const Wishes& wishes, int64_t coming_keys = 0);

}  // namespace lakedex::metadata
