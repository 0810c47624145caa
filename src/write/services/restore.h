#pragma once

#include <string>
#include <vector>

#include "source/hudi/snapshot.h"

/// The steps of a restore. Once its plan is stored, our readers see the savepoint, and any writer of ours finishes it.
namespace lakedex {

/// The writes after `savepoint`, pending ones too, newest first.
std::vector<hudi::Instant> WritesAfter(const hudi::Timeline& timeline, const std::string& savepoint);
/// The data files that a restore to it deletes.
std::vector<std::string> FilesAfter(const hudi::Snapshot& table, const std::string& savepoint);

/// Stores the plan, and gives its time. The table must have no metadata table.
std::string BeginRestore(const hudi::Snapshot& table, const std::string& savepoint);
/// Every step is safe to repeat.
void FinishRestore(const hudi::Snapshot& table, const hudi::Instant& restore);

}  // namespace lakedex
