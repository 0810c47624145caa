#pragma once

#include "source/hudi/snapshot.h"
#include "write/check/findings.h"
#include "write/index_choice.h"

namespace lakedex::check {

/// Reads every live key, and compares the keys with each other and with all that claims to know where they are.
/// It changes nothing. Memory holds the keys of one partition at a time, or all of them if an index is global.
Findings Survey(const hudi::Snapshot& table, const IndexChoice& choice);

}  // namespace lakedex::check
