#pragma once

#include "base/columns.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

/// The record key of each row that a slice holds once its logs are applied.
ColumnPtr ReadLiveKeys(const Snapshot& table, const FileSlice& slice);

}  // namespace lakedex::hudi
