#include "write/packing.h"

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "source/hudi/file_names.h"
#include "source/hudi/listing.h"
#include "source/hudi/meta_columns.h"
#include "write/base_file.h"
#include "write/stamp.h"
#include "write/stored_rows.h"

namespace lakedex {
namespace {

using hudi::SizeOf;

class NoOutput final : public OutputFile {
 public:
  void Write(std::span<const std::string_view> /*pieces*/) override {}
  void Close() override {}
};

/// How large a row of the batch will be in a file. Small batches are not worth a trial, and get an upper bound.
double EstimateRowBytes(const Batch& batch, std::span<const int64_t> rows, const FileSettings& settings) {
  constexpr double kMetaBytes = 40;
  constexpr size_t kTrialRows = 1 << 14;
  constexpr double kMaxTaskBytes = 1 << 30;  // In memory, however well the rows compress.
  const auto count = static_cast<double>(batch.rows->num_rows());
  const auto bytes = Unwrap(arrow::util::ReferencedBufferSize(*batch.rows)) +
                     Unwrap(arrow::util::ReferencedBufferSize(*batch.key_column));
  const double in_memory = static_cast<double>(bytes) / count + kMetaBytes;
  const auto max_bytes = static_cast<double>(settings.max_bytes);
  if (in_memory * count < max_bytes / 4) return in_memory;

  const std::span<const int64_t> trial = rows.first(std::min(rows.size(), kTrialRows));
  if (trial.size() < 100) return in_memory;
  NoOutput out;
  const TablePtr stamped = Stamp("", 0, "", "").Apply(batch, trial, hudi::WithMetaColumns(*batch.rows->schema()));
  const int64_t trial_bytes = WriteBaseFile(out, "", nullptr, {.appended = stamped}, settings).file.size_bytes;
  const double encoded = static_cast<double>(trial_bytes) / static_cast<double>(trial.size());
  return std::max(encoded, in_memory * max_bytes / kMaxTaskBytes);
}

class Packer {
 public:
  Packer(const hudi::Snapshot& table, const PackingRules& rules, double row_bytes, std::vector<Task>& tasks)
      : table_(table), rules_(rules), row_bytes_(row_bytes), tasks_(tasks) {
    for (size_t i = 0; i < tasks.size(); ++i) task_of_[{tasks[i].partition, tasks[i].file_id}] = i;
  }

  void Pack(const std::string& partition, std::span<const int64_t> rows) {
    for (const FileSlice& slice : rules_.fills_small_files ? SmallSlices(partition) : std::vector<FileSlice>()) {
      const int64_t taken = std::min(RowsIn(rules_.files.max_bytes - SizeOf(slice)), std::ssize(rows));
      if (taken <= 0) continue;
      Task& task = IsTouched(slice) ? tasks_[task_of_.at({partition, slice.file_id})]
                                    : tasks_.emplace_back(Task{partition, slice.file_id, slice});
      task.to_log = rules_.to_logs;
      task.inserts.insert(task.inserts.end(), rows.begin(), rows.begin() + taken);
      rows = rows.subspan(taken);
    }
    const auto per_file =
        static_cast<size_t>(rules_.files.rows_per_file.value_or(std::max<int64_t>(RowsIn(rules_.files.max_bytes), 1)));
    for (size_t files = (rows.size() + per_file - 1) / per_file; files > 0; --files) {
      const std::span<const int64_t> share = rows.first((rows.size() + files - 1) / files);
      tasks_.push_back({.partition = partition,
                        .file_id = hudi::NewFileId(),
                        .to_log = rules_.to_logs,
                        .inserts = {share.begin(), share.end()}});
      rows = rows.subspan(share.size());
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
      const Task& task = tasks_[task_of_.at({partition, slice.file_id})];
      return spares_touched || !slice.logs.empty() || !task.updates.has_positions();
    });
    std::ranges::sort(slices, {}, [&](const FileSlice& slice) {
      return std::pair(IsTouched(slice) == table_.config().is_merge_on_read(), SizeOf(slice));
    });
    return slices;
  }

  const hudi::Snapshot& table_;
  const PackingRules& rules_;
  double row_bytes_;
  std::vector<Task>& tasks_;
  std::map<std::pair<std::string, std::string>, size_t> task_of_;
};

}  // namespace

void PackInserts(const hudi::Snapshot& table, const Batch& batch, const std::vector<PartitionRows>& inserts,
                 const PackingRules& rules, std::vector<Task>& tasks) {
  if (inserts.empty()) return;
  const auto largest =
      std::ranges::max_element(inserts, {}, [](const PartitionRows& partition) { return partition.rows.size(); });
  Packer packer(table, rules, EstimateRowBytes(batch, largest->rows, rules.files), tasks);
  for (const PartitionRows& partition : inserts) packer.Pack(partition.partition, partition.rows);
}

}  // namespace lakedex
