#include "write/staged/task_groups.h"

#include <algorithm>

#include "base/columns.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "write/core/batch.h"
#include "write/core/key_changes.h"
#include "write/core/writable_snapshot.h"

namespace lakedex {

/// The first and the count of some of the rows that a task reads.
using Stretches = std::vector<std::pair<int64_t, int64_t>>;

struct GroupTask {
  GroupPlan plan;
  FileChange file;
  size_t number = 0;
  std::array<Stretches, 3> rows;  ///< As in GroupRanges.
};

struct TaskGroup {
  const std::vector<Extent>& inputs() const { return extents; }

  TaskSetup setup;
  std::string key_column;
  std::vector<Extent> extents;
  std::vector<GroupTask> tasks;
};

struct TaskGroupResult {
  std::vector<FileChange> files;
  std::vector<KeyList> keys;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskSetup, schema, instant, gives_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupTask, plan, file, number, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskGroup, setup, key_column, extents, tasks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskGroupResult, files, keys)

namespace {

/// The rows, with their tags as positions, in the order of those.
RowsAt ByTag(const Stretches& stretches, const std::vector<int64_t>& tags) {
  std::vector<std::pair<int64_t, int64_t>> tagged;
  for (const auto& [first, count] : stretches) {
    for (int64_t row = first; row < first + count; ++row) tagged.emplace_back(tags[row], row);
  }
  if (!std::ranges::is_sorted(tagged)) std::ranges::stable_sort(tagged);  // Mostly, it merges sorted stretches.
  RowsAt rows;
  for (const auto& [tag, row] : tagged) rows.Add(row, tag);
  return rows;
}

TaskGroupResult WriteTaskGroup(const TaskContext& context, const TaskGroup& group) {
  Batch batch = {ReadExtents(context.scratch(), group.extents)};
  const std::vector<GroupChanges> changes =
      ParallelMap(group.tasks, [tags = Numbers(*batch.rows->column(0))](const GroupTask& task) {
        return GroupChanges{task.file,
                            task.plan.slice,
                            task.plan.to_log,
                            ByTag(task.rows[0], tags),
                            ByTag(task.rows[1], tags),
                            ByTag(task.rows[2], tags).rows,
                            task.number};
      });
  batch.rows = Unwrap(batch.rows->RemoveColumn(0));
  batch.key_column = batch.rows->GetColumnByName(group.key_column);
  if (group.key_column.empty()) batch.rows = Unwrap(batch.rows->RemoveColumn(batch.rows->num_columns() - 1));
  AppendViews(*batch.key_column, batch.keys.keys);
  FileChanges done = WriteGroups(context.table(), group.setup, batch, changes);
  return {std::move(done.written), ListsOf(context.scratch(), done.keys.held)};
}

constexpr Job kWriteTaskGroup = {"write files", WriteTaskGroup};

void AddTasks(const std::vector<Run>& runs, const std::vector<RoutedGroup>& routed, std::span<const int64_t> numbers,
              TaskGroup& group) {
  std::vector<RunRange> ranges;
  for (const int64_t number : numbers) {
    for (const auto& kind : routed[number].ranges) ranges.insert(ranges.end(), kind.begin(), kind.end());
  }
  Gathering gathering(runs, ranges);
  group.extents = std::move(gathering.extents);
  auto start = gathering.starts.begin();
  for (const int64_t number : numbers) {
    GroupTask& task = group.tasks.emplace_back(*routed[number].plan, *routed[number].file, static_cast<size_t>(number));
    for (size_t kind = 0; kind < task.rows.size(); ++kind) {
      for (const RunRange& range : routed[number].ranges[kind]) task.rows[kind].emplace_back(*start++, range.count);
    }
  }
}

}  // namespace

FileChanges WriteInTaskGroups(const TaskContext& context, const TaskSetup& setup, const std::string& key_column,
                              const std::vector<Run>& runs, const std::vector<RoutedGroup>& groups) {
  std::vector<int64_t> order = Sequence(std::ssize(groups));
  std::ranges::stable_sort(order, {},
                           [&](int64_t number) -> const std::string& { return groups[number].file->partition; });
  const auto cost_of = [&](int64_t number) {
    Cost cost = {.streamed_bytes = groups[number].plan->BytesToCopy()};
    for (const auto& kind : groups[number].ranges) {
      for (const RunRange& range : kind) cost.held_bytes += runs[range.run].WorkingBytes(range.first, range.count);
    }
    return cost;
  };
  std::vector<TaskGroup> tasks;
  for (const std::vector<int64_t>& numbers : CutIntoTasks(context.resources(), order, cost_of))
    AddTasks(runs, groups, numbers, tasks.emplace_back(setup, key_column));

  FileChanges done = {std::vector<FileChange>(groups.size())};
  auto number = order.begin();
  for (TaskGroupResult& result : kWriteTaskGroup.Run(context, tasks)) {
    for (FileChange& file : result.files) done.written[*number++] = std::move(file);
    std::ranges::move(result.keys, std::back_inserter(done.keys.lists));
  }
  return done;
}

void AddTaskGroupJobs(Jobs& jobs) { kWriteTaskGroup.AddTo(jobs); }

}  // namespace lakedex
