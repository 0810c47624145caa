#pragma once

#include <memory>

#include "lakedex/check.h"
#include "lakedex/options.h"
#include "storage/storage.h"

namespace lakedex {

/// Keeps lakedex writers out while it runs.
CheckReport CheckTable(const std::shared_ptr<Storage>& folder, const Options& options, bool repair);

}  // namespace lakedex
