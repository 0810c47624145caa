#pragma once

#include <vector>

#include "write/services/cluster_plan.h"
#include "write/tasks/table_site.h"

namespace lakedex {

/// Throws, naming the column, if the table's rows cannot be put in this order.
void CheckOrder(const hudi::Snapshot& table, const RowOrder& order);

/// The rows of `slices` go to `files`, in order and in equal shares.
struct ClusterTask {
  std::vector<FileSlice> slices;
  RowOrder order;
  std::vector<hudi::WriteStat> files;
};

/// Gives the files that it has written, which leaves out any that would get no rows.
std::vector<hudi::WriteStat> RunClusterTasks(const TableSite& site, std::vector<ClusterTask> tasks);

void AddClusterJobs(Jobs& jobs);

}  // namespace lakedex
