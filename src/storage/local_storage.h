#pragma once

#include "storage/storage.h"

namespace lakedex {

/// Storage on a Linux file system. The folder need not exist yet.
std::shared_ptr<Storage> OpenLocalStorage(std::string_view root, const Options& options);
std::shared_ptr<InputFile> OpenLocalFile(const std::string& path);

}  // namespace lakedex
