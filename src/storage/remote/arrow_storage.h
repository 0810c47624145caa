#pragma once

#include "storage/remote/uri.h"
#include "storage/storage.h"

namespace lakedex {

/// Storage on Google Cloud, Azure or HDFS through Arrow's file systems; null for any other scheme. They cannot create
/// a file only if it is absent, which a commit needs, so every change is refused.
std::shared_ptr<Storage> OpenArrowStorage(const Uri& uri, const Options& options);

}  // namespace lakedex
