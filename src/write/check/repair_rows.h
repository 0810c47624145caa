#pragma once

#include "write/check/findings.h"
#include "write/commit/locked_table.h"
#include "write/options/settings.h"

/// The repairs that change data files. Each is one commit. The file groups in `findings` must have no logs.
namespace lakedex::check {

/// Gives a new base file to each group that has a bad footer, or the losing copy of a doubled key. The copy with the
/// highest precombine value stays, and of equals the one written last.
void RewriteGroups(LockedTable& locked, const WriteSettings& settings, const Findings& findings);

/// Upserts the rows that are in the wrong bucket, which leaves their old copies doubled.
void CopyToRightBuckets(LockedTable& locked, const WriteSettings& settings, const Findings& findings);

}  // namespace lakedex::check
