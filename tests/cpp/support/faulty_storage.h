#pragma once

#include <functional>
#include <memory>

#include "storage/storage.h"

namespace lakedex {

/// `base`, but `before_change` runs before every call that changes it, and may throw.
std::shared_ptr<Storage> FaultyStorage(std::shared_ptr<Storage> base, std::function<void()> before_change);

}  // namespace lakedex
