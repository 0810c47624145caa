#pragma once

#include <vector>

#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/task_context.h"

namespace lakedex::hudi {

/// Throws, naming the column, if the table's rows cannot be put in this order.
void CheckOrder(const WriteSnapshot& table, const RowOrder& order);

/// Gives the files that it has written, which leaves out any that would get no rows.
std::vector<FileChange> RunClusterTasks(const TaskContext& context, std::vector<ClusterTask> tasks);

void AddClusterJobs(Jobs& jobs);

}  // namespace lakedex::hudi
