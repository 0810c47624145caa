#include "write/staged/waves.h"

#include <arrow/table.h>

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "write/staged/route.h"

namespace lakedex {

/// The first and the count of some of the rows that a wave reads.
using Stretches = std::vector<std::pair<int64_t, int64_t>>;

struct WaveTask {
  TaskOutline outline;
  hudi::WriteStat stat;
  size_t number = 0;
  std::array<Stretches, 3> rows;  ///< Its updates, deletes and inserts.
};

struct Wave {
  const std::vector<Extent>& inputs() const { return extents; }

  TaskContext context;
  std::string key_column;
  std::vector<Extent> extents;
  std::vector<WaveTask> tasks;
};

struct WaveResult {
  std::vector<TaskResult> files;
  std::vector<KeyList> keys;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableSchema, arrow, avro)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskContext, schema, instant, gives_keys, checks_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskResult, stat, is_spliced, copied_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WaveTask, outline, stat, number, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wave, context, key_column, extents, tasks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WaveResult, files, keys)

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

WaveResult WriteWave(const TableSite& site, const Wave& wave) {
  Batch batch = {.rows = ReadExtents(site.scratch(), wave.extents),
                 .has_meta_fields = site.table().config().has_meta_fields()};
  const std::vector<NamedTask> tasks =
      ParallelMap(wave.tasks, [tags = Numbers(*batch.rows->column(0))](const WaveTask& task) {
        const TaskOutline& outline = task.outline;
        return NamedTask{{outline.partition, outline.file_id, outline.slice, outline.to_log, ByTag(task.rows[0], tags),
                          ByTag(task.rows[1], tags), ByTag(task.rows[2], tags).rows},
                         task.stat,
                         task.number};
      });
  batch.rows = Unwrap(batch.rows->RemoveColumn(0));
  batch.key_column = batch.rows->GetColumnByName(wave.key_column);
  if (wave.key_column.empty()) batch.rows = Unwrap(batch.rows->RemoveColumn(batch.rows->num_columns() - 1));
  AppendViews(*batch.key_column, batch.keys.keys);

  std::vector<GroupChange> keys;
  const FileSettings files = WriteSettings({.options = site.options()}).files;
  return {RunTasks(site.table(), wave.context, files, batch, tasks, keys), ListsOf(site.scratch(), keys)};
}

constexpr Job kWriteWave = {"write files", WriteWave};

std::array<const std::vector<RunRange>*, 3> KindsOf(const RoutedTask& task) {
  return {&task.ranges.updates, &task.ranges.deletes, &task.ranges.inserts};
}

void AddTasks(const std::vector<Run>& runs, const std::vector<RoutedTask>& tasks, std::span<const size_t> numbers,
              Wave& wave) {
  std::vector<RunRange> ranges;
  for (const size_t number : numbers) {
    for (const auto* kind : KindsOf(tasks[number])) ranges.insert(ranges.end(), kind->begin(), kind->end());
  }
  Gathering gathering(runs, ranges);
  wave.extents = std::move(gathering.extents);
  auto start = gathering.starts.begin();
  for (const size_t number : numbers) {
    WaveTask& task = wave.tasks.emplace_back(*tasks[number].outline, *tasks[number].stat, number);
    for (size_t kind = 0; kind < task.rows.size(); ++kind) {
      for (const RunRange& range : *KindsOf(tasks[number])[kind]) task.rows[kind].emplace_back(*start++, range.count);
    }
  }
}

}  // namespace

WrittenRows WriteInWaves(const TableSite& site, const TaskContext& context, const std::string& key_column,
                         const std::vector<Run>& runs, const std::vector<RoutedTask>& tasks) {
  std::vector<size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t number) -> const std::string& { return tasks[number].stat->partition; });
  const auto cost_of = [&](size_t number) {
    const TaskOutline& task = *tasks[number].outline;
    Cost cost = {.streamed_bytes = !task.to_log && task.slice && task.slice->base ? task.slice->base->size_bytes : 0};
    for (const auto* kind : KindsOf(tasks[number])) {
      for (const RunRange& range : *kind) cost.held_bytes += runs[range.run].WorkingBytes(range.first, range.count);
    }
    return cost;
  };
  std::vector<Wave> waves;
  for (const std::vector<size_t>& numbers : CutIntoTasks(order, cost_of))
    AddTasks(runs, tasks, numbers, waves.emplace_back(context, key_column));

  WrittenRows written = {std::vector<TaskResult>(tasks.size())};
  auto number = order.begin();
  for (WaveResult& result : kWriteWave.Run(site, waves)) {
    for (TaskResult& file : result.files) written.files[*number++] = std::move(file);
    std::ranges::move(result.keys, std::back_inserter(written.keys.lists));
  }
  return written;
}

void AddWaveJobs(Jobs& jobs) { kWriteWave.AddTo(jobs); }

}  // namespace lakedex
