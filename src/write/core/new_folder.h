#pragma once

#include <functional>
#include <string>

#include "storage/storage.h"

namespace lakedex {

/// Throws unless a table can be created in the folder: it must hold nothing but the names that `is_leftover`, and lie
/// in no other table.
void CheckFolderIsFree(const Storage& folder, const std::function<bool(const std::string& name)>& is_leftover);

}  // namespace lakedex
