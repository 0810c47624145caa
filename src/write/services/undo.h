#pragma once

#include <string>

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"

/// Takes a table back, at a user's request. The table need not have been recovered.
namespace lakedex {

/// Undoes the newest commit, or a pending write or plan, which `time` names; if it is empty, the writes that died.
ServiceResult RollBackInstant(LockedTable& locked, const WriteSettings& settings, const std::string& time);

ServiceResult Restore(LockedTable& locked, const WriteSettings& settings, const std::string& savepoint);

}  // namespace lakedex
