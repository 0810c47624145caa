#pragma once

#include <vector>

#include "source/hudi/key_generator.h"
#include "write/batch.h"

namespace lakedex {

/// Gives rows that stay in their old partition that partition's values, so that the folder and the column agree.
void TakePartitionValues(const std::vector<PartitionRows>& kept, const hudi::KeyGenerator& generator, Batch& batch);

}  // namespace lakedex
