#pragma once

#include <vector>

#include "source/hudi/keys/key_generator.h"
#include "write/prepare/batch.h"

namespace lakedex {

/// Gives rows that stay in their old partition that partition's values, so that the folder and the column agree.
void TakePartitionValues(const std::vector<PartitionRows>& kept, const hudi::KeyGenerator& generator, Batch& batch);

}  // namespace lakedex
