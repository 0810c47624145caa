#pragma once

#include "write/core/batch.h"
#include "write/plan/resolve.h"
#include "write/prepare/batch_rules.h"

/// A row moves when it is deleted from one file and inserted into another.
namespace lakedex {

/// For TableShape::marks_deletes: turns updates into moves within their partitions. A row that updates several copies
/// of its key moves once, and updates the others in their files.
void MoveUpdates(const Batch& batch, Resolution& resolution);

/// Adds the columns that say where each moved row comes from, if the group writers need them.
void AddOrigins(const BatchRules& rules, const Resolution& resolution, Batch& batch);

}  // namespace lakedex
