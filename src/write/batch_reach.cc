#include "write/batch_reach.h"

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

namespace lakedex {

Reach ReachOf(const Batch& batch, std::span<const Task> tasks, const WriteIndexTraits& index) {
  Reach reach = {
      .is_whole_table = index.global || !index.implicit_with_storage,
      .adds_keys = std::ranges::any_of(tasks, [](const Task& task) { return !task.slice || !task.inserts.empty(); })};
  for (const PartitionRows& rows : batch.keys.partitions) reach.partitions.insert(rows.partition);
  return reach;
}

int64_t BytesMoved(const Batch& batch, std::span<const Task> tasks) {
  int64_t bytes = arrow::util::ReferencedBufferSize(*batch.rows).ValueOr(0);
  for (const Task& task : tasks)
    bytes += !task.to_log && task.slice && task.slice->base ? task.slice->base->size_bytes : 0;
  return bytes;
}

}  // namespace lakedex
