#pragma once

#include "write/core/event_log.h"
#include "write/plan/event_outcomes.h"

namespace lakedex {

inline constexpr const char* kNullArraysOption = "lakedex.debezium.null.arrays";

struct FoldedEvents : AddressedRows {
  LedgerEdit ledger;
  Commit counts;  ///< The stale rows, the lookups and the warnings.
};

/// What the events come to, however they are ordered or repeated, and whatever earlier commits had of them. `batch` has
/// their rows. Throws BadLines for those that cannot be applied.
FoldedEvents FoldEvents(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events,
                        const Batch& batch);

}  // namespace lakedex
