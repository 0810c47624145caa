#pragma once

#include <span>

#include "write/batch.h"
#include "write/rivals.h"
#include "write/task.h"

/// What a transaction needs to know of a batch, to share the table with other writers.
namespace lakedex {

/// The partitions in which its keys were looked for, whether or not any of their rows won.
Reach ReachOf(const Batch& batch, std::span<const Task> tasks, const WriteIndexTraits& index);

/// Roughly what the tasks will write.
int64_t BytesMoved(const Batch& batch, std::span<const Task> tasks);

}  // namespace lakedex
