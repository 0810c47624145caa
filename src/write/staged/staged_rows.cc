#include "write/staged/staged_rows.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lakedex/write_index.h"
#include "shuffle/bins.h"
#include "shuffle/job.h"
#include "shuffle/run.h"
#include "write/core/counts.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/key_changes.h"
#include "write/core/task_context.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write/core/write_input.h"
#include "write/prepare/batch_rules.h"
#include "write/prepare/prepare_batch.h"
#include "write/staged/batch_context.h"
#include "write/staged/intake.h"
#include "write/staged/regroup.h"
#include "write/staged/route.h"
#include "write/staged/task_groups.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

/// Up to so many shares may each read the files of a partition; beyond that, regrouping the rows costs less.
constexpr int64_t kFewShares = 4;

/// The plans of all shares, joined into one with an entry for each file group.
class Routing {
 public:
  explicit Routing(std::vector<Routed> shares) {
    int64_t most_unplaced = 0;
    for (Routed& share : shares) {
      AddCounts(share.plan.counts, plan_.counts);
      plan_.ledger.deletes += share.plan.ledger.deletes;
      std::ranges::move(share.plan.to_compact, std::back_inserter(plan_.to_compact));
      std::ranges::move(share.reindexed, std::back_inserter(reindexed_));
      plan_.repeats_keys = plan_.repeats_keys || share.plan.repeats_keys;
      plan_.is_narrow = plan_.is_narrow || share.plan.is_narrow;
      needs_whole_rows_ = needs_whole_rows_ || share.needs_whole_rows;
      RunRange next = {.run = runs_.size()};
      runs_.push_back(share.run);
      int64_t unplaced = 0;
      for (const GroupPlan& part : share.plan.groups) {
        if (part.file_id.empty()) {
          unplaced += part.inserts;
          plan_.unplaced[part.partition] += part.inserts;
          Take(part.inserts, next, unplaced_[part.partition]);
        } else {
          Join(part, next);
        }
      }
      if (unplaced > std::exchange(most_unplaced, std::max(most_unplaced, unplaced)))
        plan_.row_bytes = share.plan.row_bytes;
    }
  }

  const WritePlan& plan() const { return plan_; }
  const std::vector<Run>& runs() const { return runs_; }
  const std::vector<KeyList>& reindexed() const { return reindexed_; }
  bool needs_whole_rows() const { return needs_whole_rows_; }

  /// False if one share logged rows unseen, and another found that their group needs a new base file.
  bool is_sound() const {
    return !plan_.to_compact.empty() || std::ranges::all_of(plan_.groups, [](const GroupPlan& group) {
      return group.to_log || group.has_positions;
    });
  }

  GroupRanges RangesOf(size_t number, const GroupPlan& group) const {
    GroupRanges ranges = number < ranges_.size() ? ranges_[number] : GroupRanges();
    if (group.packed == 0) return ranges;
    int64_t start = 0;
    for (const RunRange& range : unplaced_.at(group.partition)) {
      const int64_t first = std::max(start, group.first_packed);
      const int64_t end = std::min(start + range.count, group.first_packed + group.packed);
      if (first < end) ranges.back().push_back({range.run, range.first + first - start, end - first});
      start += range.count;
    }
    return ranges;
  }

 private:
  static void Take(int64_t count, RunRange& next, std::vector<RunRange>& ranges) {
    if (count > 0) ranges.push_back({next.run, std::exchange(next.first, next.first + count), count});
  }

  void Join(const GroupPlan& part, RunRange& next) {
    const auto [entry, is_new] = numbers_.try_emplace({part.partition, part.file_id}, ranges_.size());
    if (is_new) {
      plan_.groups.push_back({part.partition, part.file_id, part.slice, part.to_log});
      ranges_.emplace_back();
    }
    GroupPlan& group = plan_.groups[entry->second];
    group.to_log = group.to_log && part.to_log;
    group.has_positions = group.has_positions && part.has_positions;
    for (size_t kind = 0; const auto count : {&GroupPlan::updates, &GroupPlan::deletes, &GroupPlan::inserts}) {
      group.*count += part.*count;
      Take(part.*count, next, ranges_[entry->second][kind++]);
    }
  }

  WritePlan plan_;
  std::vector<Run> runs_;
  std::vector<KeyList> reindexed_;
  bool needs_whole_rows_ = false;
  std::vector<GroupRanges> ranges_;
  std::map<std::pair<std::string, std::string>, size_t> numbers_;
  std::map<std::string, std::vector<RunRange>> unplaced_;
};

class StagedRows final : public PreparedRows {
 public:
  StagedRows(const WritableSnapshot& table, const WriteInput& input, std::shared_ptr<const BatchRules> rules)
      : rules_(std::move(rules)),
        workspace_(std::make_shared<Workspace>(table.folder())),
        binning_(Binning::For(table, *rules_)) {
    PrepareBatch(table, *rules_, rules_->columns);  // Missing columns are refused before any row is read.
    intake_ = Intake::Of({table, rules_, workspace_}, input, binning_);
    std::vector<PartitionRows> first_rows;
    for (const auto& [partition, seen] : intake_.partitions) {
      first_rows.push_back({partition, {seen.first_row}});
      partitions_.insert(partition);
      bytes_ += seen.working_bytes;
    }
    rules_->format->CheckPartitions(first_rows);
  }

  const std::set<std::string>& partitions() const override { return partitions_; }
  int64_t bytes() const override { return bytes_; }

  WritePlan Route(const WritableSnapshot& table) override {
    if (intake_.binned.empty()) return routing_.emplace(std::move(intake_.routed)).plan();
    const BatchContext context(table, rules_, workspace_);
    RouteTask task = {.is_regrouped = IsCrowded(table),
                      .how = {.completes = rules_->needs_whole_rows,
                              .replaced = rules_->guards_kept_keys ? partitions_ : std::set<std::string>()}};
    const Regrouped regrouped =
        task.is_regrouped ? Regroup(context, SharesOf(intake_.binned, 1), binning_, partitions_) : Regrouped();
    RouteAll(context, task.is_regrouped ? regrouped.runs : intake_.binned, task);
    if (routing_->needs_whole_rows()) {
      RouteAll(context, intake_.binned, {.how = {.completes = true}});
    } else if (!routing_->is_sound()) {
      task.how.checks_all = true;
      RouteAll(context, task.is_regrouped ? regrouped.runs : intake_.binned, task);
    }
    for (const BinnedRun& binned : regrouped.runs) Drop(context, binned.run);
    WritePlan plan = routing_->plan();
    AddLookup(regrouped.lookup, plan.counts.lookup);
    return plan;
  }

  FileChanges Write(const WritableSnapshot& table, const TaskSetup& setup, const std::vector<GroupPlan>& plans,
                    const std::vector<FileChange>& files) override {
    const TaskContext context(table, workspace_);
    for (const BinnedRun& binned : intake_.binned) Drop(context, binned.run);
    std::vector<RoutedGroup> groups;
    for (size_t i = 0; i < plans.size(); ++i) groups.push_back({&plans[i], &files[i], routing_->RangesOf(i, plans[i])});
    FileChanges done = WriteInTaskGroups(
        context, setup, rules_->columns.is_addressed() ? "" : rules_->format->key_as_column, routing_->runs(), groups);
    for (const Run& run : routing_->runs()) Drop(context, run);
    std::ranges::copy(routing_->reindexed(), std::back_inserter(done.keys.lists));
    done.keys.workspace = workspace_;
    return done;
  }

 private:
  static void Drop(const TaskContext& context, const Run& run) {
    if (run.rows > 0) context.scratch().Drop(run.file);
  }

  /// `widening` is how many times larger the rows grow in a task.
  std::vector<Share> SharesOf(const std::vector<BinnedRun>& runs, int64_t widening) const {
    return CutIntoShares(runs, BytesPerTask(rules_->settings.resources, WorkingBytes(runs) * widening) / widening);
  }

  /// Whether many shares would meet the same files, and can be regrouped because each key has one row.
  bool IsCrowded(const WritableSnapshot& table) const {
    const int64_t few_bytes = kFewShares * BytesPerTask(rules_->settings.resources, bytes_);
    // Each stage generates keys anew, so those that regrouping located would not be the ones written.
    if (!rules_->asks_index || rules_->has_new_keys || !rules_->shape.schema) return false;
    if (rules_->counts_repeats || rules_->needs_whole_rows || rules_->columns.is_addressed()) return false;
    if (binning_.is_global) return bytes_ > few_bytes;
    return std::ranges::any_of(intake_.partitions, [&](const auto& seen) {
      return seen.second.working_bytes > few_bytes && !table.Slices(seen.first).empty();
    });
  }

  void RouteAll(const BatchContext& context, const std::vector<BinnedRun>& runs, RouteTask task) {
    std::vector<RouteTask> tasks;
    for (Share& share : SharesOf(runs, task.how.completes ? rules_->Widening() : 1)) {
      task.rows = std::move(share);
      tasks.push_back(task);
    }
    routing_.emplace(RouteShares(context, tasks));
  }

  std::shared_ptr<const BatchRules> rules_;
  std::shared_ptr<Workspace> workspace_;
  Binning binning_;
  Intake intake_;
  std::set<std::string> partitions_;
  int64_t bytes_ = 0;
  std::optional<Routing> routing_;
};

}  // namespace

std::unique_ptr<PreparedRows> StageRows(const WritableSnapshot& table, const WriteInput& input,
                                        std::shared_ptr<const BatchRules> rules) {
  return std::make_unique<StagedRows>(table, input, std::move(rules));
}

void AddStagedJobs(Jobs& jobs) {
  AddIntakeJobs(jobs);
  AddRegroupJobs(jobs);
  AddRouteJobs(jobs);
  AddTaskGroupJobs(jobs);
}

}  // namespace lakedex
