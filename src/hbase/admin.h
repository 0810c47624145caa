#pragma once

#include <set>
#include <string>

#include "hbase/client.h"

/// Calls to HBase's master, about the table that the settings name.
namespace lakedex::hbase {

/// Throws if it exists.
void CreateTable(const ClientSettings& settings, const std::set<std::string>& families);
/// Does nothing if it does not exist.
void DropTable(const ClientSettings& settings);

}  // namespace lakedex::hbase
