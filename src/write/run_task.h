#pragma once

#include <string>

#include "source/hudi/commit_metadata.h"
#include "source/hudi/snapshot.h"
#include "source/hudi/written_files.h"
#include "write/batch.h"
#include "write/settings.h"
#include "write/table_schema.h"
#include "write/task.h"

namespace lakedex {

/// What the tasks of one write share.
struct TaskContext {
  const hudi::Snapshot& table;
  const TableSchema& schema;
  const Batch& batch;
  const FileSettings& files;
  std::string instant;
  hudi::LogNamer logs = hudi::LogNamer(table.timeline(), instant);
};

struct TaskResult {
  hudi::WriteStat stat;
  bool is_spliced = false;
  int64_t copied_bytes = 0;
};

/// The entry for the task's file in the commit, short of its row count and size.
hudi::WriteStat DescribeTask(const TaskContext& context, const Task& task);

/// Writes the task's file. `number` tells it from the other tasks of the write.
TaskResult RunTask(const TaskContext& context, const Task& task, size_t number);

}  // namespace lakedex
