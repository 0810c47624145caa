#include "write/plan/prepared_rows.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/bytes.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "lakedex/write_index.h"
#include "write/core/settings.h"
#include "write/plan/overwrite.h"
#include "write/plan/resolve.h"
#include "write/plan/route.h"
#include "write/prepare/prepare_batch.h"

namespace lakedex {
namespace {

class HeldRows final : public PreparedRows {
 public:
  HeldRows(const WritableSnapshot& table, const WriteInput& input, std::shared_ptr<const BatchRules> rules)
      : rules_(std::move(rules)), input_(input) {
    if (rules_->settings.operation == Operation::kDeletePartition) {
      batch_.rows = rules_->columns.rows;
      partitions_ = PartitionsToDelete(table, *rules_, input);
      return;
    }
    batch_ = PrepareBatch(table, *rules_, input);
    rules_->format->CheckPartitions(batch_.keys.partitions);

    for (const PartitionRows& rows : batch_.keys.partitions) partitions_.insert(rows.partition);
  }

  const std::set<std::string>& partitions() const override { return partitions_; }
  int64_t bytes() const override { return BytesOf(*batch_.rows); }
  const KeyBatch* held_keys() const override { return input_.is_addressed() ? nullptr : &batch_.keys; }

  WritePlan Route(const WritableSnapshot& table) override {
    resolution_ =
        RouteRows(table, *rules_, {.completes = rules_->needs_whole_rows, .replaced = partitions_}, input_, batch_);
    if (resolution_.needs_whole_rows) {
      batch_ = PrepareBatch(table, *rules_, input_);
      resolution_ = RouteRows(table, *rules_, {.completes = true}, input_, batch_);
    }
    WritePlan plan = {.row_bytes = EstimateRowBytes(table, *rules_, batch_, resolution_.unplaced),
                      .to_compact = resolution_.to_compact,
                      .repeats_keys = resolution_.repeats_keys,
                      .is_narrow = rules_->IsNarrow(batch_),
                      .counts = resolution_.counts,
                      .ledger = std::move(resolution_.ledger)};
    for (const GroupChanges& changes : resolution_.groups) plan.groups.push_back(changes.Plan());
    for (const auto& [partition, rows] : resolution_.unplaced) plan.unplaced[partition] = std::ssize(rows);
    return plan;
  }

  FileChanges Write(const WritableSnapshot& table, const TaskSetup& setup, const std::vector<GroupPlan>& plans,
                    const std::vector<FileChange>& files) override {
    std::map<std::string, std::vector<int64_t>> unplaced;
    for (auto& [partition, rows] : resolution_.unplaced) unplaced[partition] = std::move(rows);
    resolution_.groups.resize(plans.size());
    for (size_t i = 0; i < plans.size(); ++i) {
      GroupChanges& changes = resolution_.groups[i];
      const auto packed = unplaced[plans[i].partition].begin() + plans[i].first_packed;
      changes.inserts.insert(changes.inserts.end(), packed, packed + plans[i].packed);
      changes = {files[i],
                 plans[i].slice,
                 plans[i].to_log,
                 std::move(changes.updates),
                 std::move(changes.deletes),
                 std::move(changes.inserts),
                 i};
    }
    unplaced.clear();
    FileChanges written = WriteGroups(table, setup, batch_, std::exchange(resolution_.groups, {}));
    std::ranges::move(resolution_.reindexed, std::back_inserter(written.keys.held));
    return written;
  }

 private:
  std::shared_ptr<const BatchRules> rules_;
  WriteInput input_;
  Batch batch_;
  std::set<std::string> partitions_;
  Resolution resolution_;
};

GroupChange KeysMovedBy(const Batch& batch, const GroupChanges& changes) {
  GroupChange keys = {changes.file.partition, changes.file.file_id};
  keys.added.reserve(changes.inserts.size());
  for (const int64_t row : changes.inserts) keys.added.push_back(batch.keys.keys[row]);
  for (const int64_t row : changes.deletes.rows) keys.removed.push_back(batch.keys.keys[row]);
  return keys;
}

}  // namespace

FileChanges WriteGroups(const WritableSnapshot& table, const TaskSetup& setup, const Batch& batch,
                        const std::vector<GroupChanges>& groups) {
  const int64_t row_bytes = BytesOf(*batch.rows) / std::max<int64_t>(batch.rows->num_rows(), 1);
  int64_t task_bytes = 0;
  for (const GroupChanges& changes : groups) {
    const int64_t rows = std::ssize(changes.updates.rows) + std::ssize(changes.inserts);
    task_bytes = std::max(task_bytes, changes.Plan().BytesToCopy() + (2 * rows * row_bytes));
  }
  const OverlapScope overlap(table.folder()->is_remote(), task_bytes);
  const std::unique_ptr<const GroupWriter> writer = table.NewWriter(setup.schema, setup.instant);
  FileChanges done = {
      ParallelMap("write files", groups, [&](const GroupChanges& changes) { return writer->Write(changes, batch); })};
  if (setup.gives_keys)
    done.keys.held = ParallelMap(groups, [&](const GroupChanges& changes) { return KeysMovedBy(batch, changes); });
  std::erase_if(done.keys.held, [](const GroupChange& keys) { return keys.added.empty() && keys.removed.empty(); });
  return done;
}

std::unique_ptr<PreparedRows> HoldRows(const WritableSnapshot& table, const WriteInput& input,
                                       std::shared_ptr<const BatchRules> rules) {
  return std::make_unique<HeldRows>(table, input, std::move(rules));
}

}  // namespace lakedex
