#pragma once

#include <optional>
#include <string>

#include "table/hudi/write/write_snapshot.h"

namespace lakedex::hudi {

/// What another engine's table shows of its index, which it does not record: "partition" if it holds a key in several
/// partitions, and "table" if a row has moved between them, or lies where its values do not say. It reads every key.
std::optional<std::string> KeyScopeShown(const WriteSnapshot& table);

}  // namespace lakedex::hudi
