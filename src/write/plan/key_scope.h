#pragma once

#include "write/plan/resolve.h"
#include "write/prepare/batch_rules.h"

namespace lakedex {

/// For a table with TableShape::doubts_key_scope: finds the first key that the batch names in one partition, and that
/// the table or the batch has in another. The table then says whether that may be.
void CheckKeyScope(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch,
                   const Resolution& resolution);
/// The same among the batch's rows alone.
void CheckKeyScopeWithin(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch);

}  // namespace lakedex
