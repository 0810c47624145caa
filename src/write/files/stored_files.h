#pragma once

#include <functional>
#include <string>
#include <vector>

#include "storage/storage.h"

namespace lakedex {

/// The files under a table's folder, each with its path as its name. It enters the folders that `enters`, but none that
/// holds another table.
std::vector<DirectoryEntry> ListStoredFiles(const Storage& table,
                                            const std::function<bool(const std::string& name)>& enters);

/// Durably, and with the folders that it leaves empty.
void DeleteStoredFiles(Storage& table, const std::vector<std::string>& paths);

}  // namespace lakedex
