#include "write/plan/packing.h"

#include <arrow/table.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/limits.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/meta_columns.h"
#include "write/plan/stored_rows.h"
#include "write/tasks/base_file.h"
#include "write/tasks/stamp.h"

namespace lakedex {
namespace {

using hudi::SizeOf;

class NoOutput final : public OutputFile {
 public:
  void Write(std::span<const std::string_view> /*pieces*/) override {}
  void Close() override {}
};

class Packer {
 public:
  Packer(const hudi::Snapshot& table, const PackingRules& rules, double row_bytes, std::vector<TaskOutline>& tasks)
      : table_(table), rules_(rules), row_bytes_(row_bytes), tasks_(tasks) {
    for (size_t i = 0; i < tasks.size(); ++i) task_of_[{tasks[i].partition, tasks[i].file_id}] = i;
  }

  void Pack(const std::string& partition, int64_t rows) {
    int64_t done = 0;
    const auto give = [&](TaskOutline& task, int64_t count) {
      task.to_log = task.to_log && rules_.to_logs;  // A group with a doubled key must still get a base file.
      task.packed = count;
      task.first_packed = std::exchange(done, done + count);
    };
    for (const FileSlice& slice : rules_.fills_small_files ? SmallSlices(partition) : std::vector<FileSlice>()) {
      const int64_t taken = std::min(RowsIn(rules_.files.max_bytes - SizeOf(slice)), rows - done);
      if (taken <= 0) continue;
      give(IsTouched(slice) ? tasks_[task_of_.at({partition, slice.file_id})]
                            : tasks_.emplace_back(TaskOutline{partition, slice.file_id, slice, rules_.to_logs}),
           taken);
    }
    const int64_t per_file = rules_.files.rows_per_file.value_or(std::max<int64_t>(RowsIn(rules_.files.max_bytes), 1));
    for (int64_t files = done < rows ? (rows - done - 1) / per_file + 1 : 0; files > 0; --files) {
      give(tasks_.emplace_back(TaskOutline{partition, hudi::NewFileId(), std::nullopt, rules_.to_logs}),
           (rows - done + files - 1) / files);
    }
  }

 private:
  int64_t RowsIn(int64_t bytes) const { return static_cast<int64_t>(static_cast<double>(bytes) / row_bytes_); }
  bool IsTouched(const FileSlice& slice) const { return task_of_.contains({slice.partition, slice.file_id}); }

  /// Those that may take new rows, the cheapest first.
  std::vector<FileSlice> SmallSlices(const std::string& partition) const {
    std::vector<FileSlice> slices = table_.Slices(partition);
    std::erase_if(slices, [&](const FileSlice& slice) { return SizeOf(slice) >= rules_.files.small_bytes; });
    // On merge-on-read, new rows would turn a group's log into a whole base file; only a crowd of groups is worth that.
    constexpr size_t kFewGroups = 4;
    const bool spares_touched = table_.config().is_merge_on_read() && !rules_.to_logs && slices.size() < kFewGroups;
    std::erase_if(slices, [&](const FileSlice& slice) {
      if (rules_.busy_groups.contains({partition, slice.file_id})) return true;
      if (rules_.to_logs) return MayHaveLoggedDeletes(table_, slice);
      if (!IsTouched(slice)) return !slice.logs.empty();
      const TaskOutline& task = tasks_[task_of_.at({partition, slice.file_id})];
      return spares_touched || !slice.logs.empty() || !task.has_positions;
    });
    std::ranges::sort(slices, {}, [&](const FileSlice& slice) {
      return std::pair(IsTouched(slice) == table_.config().is_merge_on_read(), SizeOf(slice));
    });
    return slices;
  }

  const hudi::Snapshot& table_;
  const PackingRules& rules_;
  double row_bytes_;
  std::vector<TaskOutline>& tasks_;
  std::map<std::pair<std::string, std::string>, size_t> task_of_;
};

}  // namespace

/// Small batches are not worth a trial, and get an upper bound.
double EstimateRowBytes(const Batch& batch, const std::vector<PartitionRows>& unplaced, const FileSettings& settings) {
  if (unplaced.empty()) return 1;
  const std::span<const int64_t> rows = std::ranges::max_element(unplaced, {}, [](const PartitionRows& partition) {
                                          return partition.rows.size();
                                        })->rows;
  constexpr double kMetaBytes = 40;
  constexpr double kTrialRows = 1 << 14;
  constexpr double kTrialBytes = 16 << 20;
  // In memory, however well the rows compress.
  const auto max_task_bytes = static_cast<double>(std::min<int64_t>(CurrentLimits()->memory_bytes / 3, 1 << 30));
  const auto count = static_cast<double>(batch.rows->num_rows());
  const auto bytes = BytesOf(*batch.rows) + BytesOf(*TableOf({batch.key_column}));
  const double in_memory = static_cast<double>(bytes) / count + kMetaBytes;
  const auto max_bytes = static_cast<double>(settings.max_bytes);
  const double least = in_memory * max_bytes / max_task_bytes;
  const auto trial_rows = static_cast<size_t>(std::min(kTrialRows, kTrialBytes / in_memory));
  const std::span<const int64_t> trial = rows.first(std::min(rows.size(), trial_rows));
  if (in_memory * count < max_bytes / 4 || trial.size() < 100) return std::max(in_memory, least);

  NoOutput out;
  const TablePtr stamped = Stamp("", 0, "", "").Apply(batch, trial, hudi::WithMetaColumns(*batch.rows->schema()));
  const int64_t trial_bytes = WriteBaseFile(out, "", nullptr, {.appended = stamped}, settings).file.size_bytes;
  const double encoded = static_cast<double>(trial_bytes) / static_cast<double>(trial.size());
  return std::max(encoded, least);
}

void PackInserts(const hudi::Snapshot& table, const PackingRules& rules, WriteOutline& outline) {
  Packer packer(table, rules, outline.row_bytes, outline.tasks);
  for (const auto& [partition, rows] : outline.unplaced) packer.Pack(partition, rows);
}

}  // namespace lakedex
