#pragma once

#include <memory>

#include "base/limits.h"
#include "lakedex/options.h"
#include "storage/storage.h"
#include "table/hudi/commit/locked_table.h"
#include "write/core/writable_table.h"

namespace lakedex::hudi {

/// If the folder is empty or absent, the options describe a new table.
std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder, const WriteOptions& options,
                                           const Resources& resources);

/// For a service that a user asks for. The table is locked, unless this is a dry run.
std::unique_ptr<LockedTable> OpenForService(std::shared_ptr<Storage> folder, Options options,
                                            const Resources& resources, bool dry_run);
/// The same, once the writes that died are rolled back.
std::unique_ptr<LockedTable> OpenRecovered(std::shared_ptr<Storage> folder, Options options, const Resources& resources,
                                           bool dry_run);

}  // namespace lakedex::hudi
