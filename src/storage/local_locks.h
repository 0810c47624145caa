#pragma once

#include "storage/storage.h"

/// Storage's locks and claims on a local file system. Both rest on flock(), which the kernel frees when a process dies.
namespace lakedex {

std::unique_ptr<StorageLock> TryLockFolder(const std::string& folder);
std::unique_ptr<StorageLock> ClaimLocalFile(const std::string& path);
Claimant ClaimantOfLocalFile(const std::string& path);

}  // namespace lakedex
