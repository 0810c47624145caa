#pragma once

#include <functional>

#include "lakedex/commit.h"
#include "lakedex/options.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// Opens the table anew, with these options on top of the write's, and runs `write` on it.
using TableWriter = std::function<Commit(const Options& options, const std::function<Commit(WritableTable&)>& write)>;

}  // namespace lakedex
