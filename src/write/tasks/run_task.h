#pragma once

#include <string>

#include "source/hudi/files/written_files.h"
#include "source/hudi/snapshot.h"
#include "source/hudi/timeline/commit_metadata.h"
#include "write/options/settings.h"
#include "write/plan/task.h"
#include "write/prepare/batch.h"
#include "write/prepare/table_schema.h"

namespace lakedex {

/// What the tasks of one write share.
struct TaskContext {
  TableSchema schema;
  std::string instant;
  bool gives_keys = false;   ///< Whether an index needs the keys that come and go.
  bool checks_keys = false;  ///< Whether that is the record index, which cannot hold every key.
};

struct TaskResult {
  hudi::WriteStat stat;
  bool is_spliced = false;
  int64_t copied_bytes = 0;
};

/// The entry for the task's file in the commit, short of its row count and size.
hudi::WriteStat DescribeTask(const hudi::LogNamer& logs, const std::string& instant, const TaskOutline& task);

/// A task with the entry for its file, and the number that tells it from the other tasks of the write.
struct NamedTask {
  Task task;
  hudi::WriteStat stat;
  size_t number = 0;
};

/// Writes their files, on all cores. If the context wants them, `keys` gets views of the batch's.
std::vector<TaskResult> RunTasks(const hudi::Snapshot& table, const TaskContext& context, const FileSettings& files,
                                 const Batch& batch, const std::vector<NamedTask>& tasks,
                                 std::vector<GroupChange>& keys);

}  // namespace lakedex
