#pragma once

#include "storage/storage.h"

namespace lakedex {

/// Storage on a Linux file system. The folder need not exist yet.
std::shared_ptr<Storage> OpenLocalStorage(std::string_view root);

}  // namespace lakedex
