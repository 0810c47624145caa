#include "write/prepared_rows.h"

#include <arrow/table.h>

#include "write/plan/overwrite.h"
#include "write/plan/packing.h"
#include "write/prepare/partition_folders.h"
#include "write_index/lookup_stats.h"

namespace lakedex {
namespace {

class HeldRows final : public PreparedRows {
 public:
  HeldRows(const hudi::Snapshot& table, const InputRows& input, std::shared_ptr<const BatchRules> rules)
      : rules_(std::move(rules)) {
    if (rules_->settings.operation == Operation::kDeletePartition) {
      batch_.rows = input.rows->Slice(0, 0);
      batch_.keys.partitions = PartitionsToDelete(table, input, rules_->generator, rules_->settings.options);
    } else {
      batch_ = rules_->Prepare(table, input);
      CheckPartitionFolders(table, batch_.keys.partitions);
    }
    if (rules_->combines) batch_.Combine(rules_->traits.global);
    for (const PartitionRows& rows : batch_.keys.partitions) partitions_.insert(rows.partition);
  }

  const std::set<std::string>& partitions() const override { return partitions_; }
  int64_t bytes() const override { return BytesOf(*batch_.rows); }

  WriteOutline Route(const hudi::Snapshot& table, WriteIndex& index, StageClock& clock) override {
    Locations located = rules_->asks_index ? index.Locate(batch_.keys) : Locations();
    clock.EndStage("locate");
    resolution_ = rules_->Resolve(table, batch_, std::move(located.groups), partitions_);
    WriteOutline outline = {.row_bytes = EstimateRowBytes(batch_, resolution_.unplaced, rules_->settings.files),
                            .to_compact = resolution_.to_compact,
                            .counts = resolution_.counts};
    outline.counts.lookup = located.stats;
    for (const Task& task : resolution_.tasks) outline.tasks.push_back(TaskOutline::Of(task));
    for (const auto& [partition, rows] : resolution_.unplaced) outline.unplaced[partition] = std::ssize(rows);
    return outline;
  }

  WrittenRows Write(const hudi::Snapshot& table, const TaskContext& context, const std::vector<TaskOutline>& outlines,
                    const std::vector<hudi::WriteStat>& stats) override {
    std::map<std::string, std::vector<int64_t>> unplaced;
    for (auto& [partition, rows] : resolution_.unplaced) unplaced[partition] = std::move(rows);
    resolution_.tasks.resize(outlines.size());
    std::vector<NamedTask> tasks;
    for (const TaskOutline& outline : outlines) {
      Task& routed = resolution_.tasks[tasks.size()];
      const auto packed = unplaced[outline.partition].begin() + outline.first_packed;
      routed.inserts.insert(routed.inserts.end(), packed, packed + outline.packed);
      tasks.push_back({{outline.partition, outline.file_id, outline.slice, outline.to_log, std::move(routed.updates),
                        std::move(routed.deletes), std::move(routed.inserts)},
                       stats[tasks.size()],
                       tasks.size()});
    }
    unplaced.clear();
    WrittenRows written;
    written.files = RunTasks(table, context, rules_->settings.files, batch_, tasks, written.keys.held);
    return written;
  }

 private:
  std::shared_ptr<const BatchRules> rules_;
  Batch batch_;
  std::set<std::string> partitions_;
  Resolution resolution_;
};

}  // namespace

std::unique_ptr<PreparedRows> HoldRows(const hudi::Snapshot& table, const InputRows& input,
                                       std::shared_ptr<const BatchRules> rules) {
  return std::make_unique<HeldRows>(table, input, std::move(rules));
}

void AddCounts(const Commit& part, Commit& total) {
  total.inserted += part.inserted;
  total.updated += part.updated;
  total.deleted += part.deleted;
  total.stale += part.stale;
  total.unchecked += part.unchecked;
  AddLookup(part.lookup, total.lookup);
}

}  // namespace lakedex
