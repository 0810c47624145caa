#pragma once

#include <string>
#include <vector>

#include "write/prepared_rows.h"

/// The last stage: each wave gathers the rows of as many tasks as fit in memory, and writes their files.
namespace lakedex {

/// Where a task's rows are in the routed runs.
struct TaskRanges {
  std::vector<RunRange> updates;
  std::vector<RunRange> deletes;
  std::vector<RunRange> inserts;
};

struct RoutedTask {
  const TaskOutline* outline = nullptr;
  const hudi::WriteStat* stat = nullptr;
  TaskRanges ranges;
};

/// `key_column` is as KeyColumnOf() gives it. The keys of the result are in the site's scratch.
WrittenRows WriteInWaves(const TableSite& site, const TaskContext& context, const std::string& key_column,
                         const std::vector<Run>& runs, const std::vector<RoutedTask>& tasks);

void AddWaveJobs(Jobs& jobs);

}  // namespace lakedex
