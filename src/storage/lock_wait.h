#pragma once

#include <functional>

#include "storage/storage.h"

namespace lakedex {

inline constexpr const char* kLockWaitOption = "hoodie.write.lock.wait_time_ms";

/// Calls `attempt`, at random and growing intervals, until it gives a lock. If that takes longer than the folder's
/// options allow, it throws a conflict that names `obstacle`.
std::unique_ptr<StorageLock> WaitForLock(const Storage& folder, std::string_view obstacle,
                                         const std::function<std::unique_ptr<StorageLock>()>& attempt);

}  // namespace lakedex
