#pragma once

#include <functional>
#include <memory>

#include "write/commit/locked_table.h"
#include "write/options/settings.h"

namespace lakedex {

/// For a service that a user asks for: calls `body` with the lock, unless it is a dry run, and with settings that fit
/// the table and name its index. It calls it again if another writer is in the way.
void RunService(const std::shared_ptr<Storage>& folder, const Options& options, bool dry_run,
                const std::function<void(LockedTable&, const WriteSettings&)>& body);

/// The services that are due after a write. `settings.options` are those of an IndexChoice.
void RunDueServices(LockedTable& table, const WriteSettings& settings);

}  // namespace lakedex
