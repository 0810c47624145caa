#pragma once

#include "base/columns.h"
#include "source/hudi/keys/key_search.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

/// The record key of each row that a slice holds once its logs are applied.
ColumnPtr ReadLiveKeys(const Snapshot& table, const FileSlice& slice);

/// The rows of `wanted` whose keys are among those, ascending.
std::vector<int64_t> FindLiveKeys(const Snapshot& table, const FileSlice& slice, const WantedKeys& wanted);

}  // namespace lakedex::hudi
