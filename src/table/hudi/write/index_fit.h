#pragma once

#include <string>

#include "lakedex/write_index.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// For a table with no stored choice of index: throws if its files show that `index` is not the one that placed them.
void CheckIndexFitsFiles(const Snapshot& table, const std::string& name, WriteIndex& index);

/// For the same: what the files show beyond doubt of a bucket index, as options to add to `options`.
Options BucketOptionsShown(const Snapshot& table, const Options& options, bool is_named);

}  // namespace lakedex::hudi
