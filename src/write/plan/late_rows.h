#pragma once

#include <string>
#include <vector>

#include "write/core/batch.h"
#include "write/core/writable_snapshot.h"
#include "write/prepare/batch_rules.h"

/// A delete with a precombine value also outranks the older rows of later writes.
namespace lakedex {

/// The records of such deletes in the batch.
std::string RememberDeletes(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch);

/// For each row, whether a remembered delete outranks it; empty if none does.
std::vector<bool> FindLateRows(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch);

/// The batch's columns of RowFormat::ordering, with a null for each that it lacks.
std::vector<ArrayPtr> OrderingColumns(const BatchRules& rules, const Batch& batch);

}  // namespace lakedex
