#pragma once

#include <span>
#include <vector>

#include "write/core/event_log.h"

namespace lakedex {

/// The rows in the order in which to apply them: by position if all have one, and otherwise as they came. `first_rows`
/// tells their keys apart. Tombstones that only repeat a delete with a position are left out.
std::vector<int64_t> OrderEvents(std::span<const RowEvent> events, std::span<const int64_t> first_rows);

}  // namespace lakedex
