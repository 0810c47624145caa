#pragma once

#include <memory>

#include "lakedex/table.h"
#include "storage/storage.h"

namespace lakedex {

/// Throws unless the table is Hudi's.
std::shared_ptr<Storage> HudiFolder(const Table& table);

}  // namespace lakedex
