#pragma once

#include "source/hudi/snapshot.h"
#include "write/check/findings.h"
#include "write/options/index_choice.h"

namespace lakedex::check {

/// Reads every live key, and compares the keys with each other and with all that claims to know where they are.
/// It changes nothing. It takes one partition at a time, or all if an index is global; keys that exceed memory take
/// several passes.
Findings Survey(const hudi::Snapshot& table, const IndexChoice& choice);

}  // namespace lakedex::check
