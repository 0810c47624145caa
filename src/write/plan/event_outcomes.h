#pragma once

#include <span>
#include <vector>

#include "write/plan/event_pool.h"

namespace lakedex {

/// A row in the making: for each column, the row of the pool that has its value.
using Picks = std::vector<int64_t>;

/// What the events of one key have made of it.
struct KeyOutcome {
  int64_t key = 0;       ///< The first row of the batch with it.
  int64_t last_row = 0;  ///< The event that had the last word.
  Picks row;             ///< Empty if the key is deleted.
};

/// Whole rows with the addresses of the stored ones that they replace or delete, and what is known of those.
struct AddressedRows {
  Batch batch;
  KnownRows known;
};

TablePtr TakePicks(const arrow::Table& pool, std::span<const Picks* const> picks);

/// Of the stored copies of a key one stays: if there is such a one, that in the row's partition. Throws BadLines for
/// rows that the table cannot take.
AddressedRows AddressOutcomes(const BatchRules& rules, const EventLog& events, const Batch& given,
                              const EventPool& pool, std::span<const KeyOutcome> outcomes);

}  // namespace lakedex
