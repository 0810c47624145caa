#pragma once

#include <string>
#include <vector>

#include "storage/storage.h"

/// Opening a table reads many small files, each of which names the next. On remote storage a listing tells which they
/// are likely to be, so that they can be fetched at once. Elsewhere these lists are empty.
namespace lakedex::hudi {

inline constexpr const char* kLedgerFolder = ".hoodie/lakedex.ledger";

/// The properties, the inventory and the newest commits; for a writer, also its options and the last cleans.
std::vector<std::string> SmallFilesOfTable(const Storage& table, bool is_for_writer);
std::vector<std::string> SmallFilesOfMetadataTable(const Storage& table);

}  // namespace lakedex::hudi
