#include "write/staged/staged_rows.h"

#include <algorithm>

#include "write/prepare/partition_folders.h"
#include "write/staged/intake.h"
#include "write/staged/regroup.h"
#include "write/staged/waves.h"
#include "write_index/bucket/bucket_hash.h"
#include "write_index/lookup_stats.h"

namespace lakedex {
namespace {

/// Up to so many shares may each read the files of a partition; beyond that, regrouping the rows costs less.
constexpr int64_t kFewShares = 4;

/// The tasks of all shares, joined into one for each file group.
class Routing {
 public:
  Routing(const BatchRules& rules, const std::vector<Routed>& shares) {
    int64_t most_unplaced = 0;
    for (const Routed& share : shares) {
      AddCounts(share.counts, outline_.counts);
      std::ranges::copy(share.to_compact, std::back_inserter(outline_.to_compact));
      RunRange next = {.run = runs_.size()};
      runs_.push_back(share.run);
      int64_t unplaced = 0;
      for (const TaskOutline& part : share.tasks) {
        if (part.file_id.empty()) {
          unplaced += part.inserts;
          outline_.unplaced[part.partition] += part.inserts;
          Take(part.inserts, next, unplaced_[part.partition]);
        } else {
          Join(rules, part, next);
        }
      }
      if (unplaced > std::exchange(most_unplaced, std::max(most_unplaced, unplaced)))
        outline_.row_bytes = share.row_bytes;
    }
  }

  const WriteOutline& outline() const { return outline_; }
  const std::vector<Run>& runs() const { return runs_; }
  /// False if one share logged rows unseen, and another found that their group needs a new base file.
  bool is_sound() const {
    return std::ranges::all_of(outline_.tasks,
                               [](const TaskOutline& task) { return task.to_log || task.has_positions; });
  }

  TaskRanges RangesOf(size_t number, const TaskOutline& task) const {
    TaskRanges ranges = number < ranges_.size() ? ranges_[number] : TaskRanges();
    if (task.packed == 0) return ranges;
    int64_t start = 0;
    for (const RunRange& range : unplaced_.at(task.partition)) {
      const int64_t first = std::max(start, task.first_packed);
      const int64_t end = std::min(start + range.count, task.first_packed + task.packed);
      if (first < end) ranges.inserts.push_back({range.run, range.first + first - start, end - first});
      start += range.count;
    }
    return ranges;
  }

 private:
  static void Take(int64_t count, RunRange& next, std::vector<RunRange>& ranges) {
    if (count > 0) ranges.push_back({next.run, std::exchange(next.first, next.first + count), count});
  }

  void Join(const BatchRules& rules, const TaskOutline& part, RunRange& next) {
    // Each share has made up the rest of a new bucket's id.
    const bool is_new_bucket = !part.slice && rules.index == "bucket";
    const auto [entry, is_new] = numbers_.try_emplace(
        {part.partition, is_new_bucket ? part.file_id.substr(0, kBucketDigits) : part.file_id}, ranges_.size());
    if (is_new) {
      outline_.tasks.push_back({part.partition, part.file_id, part.slice, part.to_log});
      ranges_.emplace_back();
    }
    TaskOutline& task = outline_.tasks[entry->second];
    task.to_log = task.to_log && part.to_log;
    task.has_positions = task.has_positions && part.has_positions;
    task.updates += part.updates;
    task.deletes += part.deletes;
    task.inserts += part.inserts;
    Take(part.updates, next, ranges_[entry->second].updates);
    Take(part.deletes, next, ranges_[entry->second].deletes);
    Take(part.inserts, next, ranges_[entry->second].inserts);
  }

  WriteOutline outline_;
  std::vector<Run> runs_;
  std::vector<TaskRanges> ranges_;
  std::map<std::pair<std::string, std::string>, size_t> numbers_;
  std::map<std::string, std::vector<RunRange>> unplaced_;
};

class StagedRows final : public PreparedRows {
 public:
  StagedRows(const hudi::Snapshot& table, const InputRows& input, std::shared_ptr<const BatchRules> rules)
      : rules_(std::move(rules)),
        workspace_(std::make_shared<Workspace>(table.shared_storage())),
        binning_(Binning::For(table, *rules_)) {
    rules_->Prepare(table, input);  // Missing columns are refused before any row is read.
    intake_ = Intake::Of({table, rules_, workspace_}, input, binning_);
    std::vector<PartitionRows> first_rows;
    for (const auto& [partition, seen] : intake_.partitions) {
      first_rows.push_back({partition, {seen.first_row}});
      partitions_.insert(partition);
      bytes_ += seen.working_bytes;
    }
    CheckPartitionFolders(table, first_rows);
  }

  const std::set<std::string>& partitions() const override { return partitions_; }
  int64_t bytes() const override { return bytes_; }

  WriteOutline Route(const hudi::Snapshot& table, WriteIndex& /*index*/, StageClock& clock) override {
    if (intake_.binned.empty()) return routing_.emplace(*rules_, intake_.routed).outline();
    const BatchSite site(table, rules_, workspace_);
    RouteTask how = {.is_regrouped = IsCrowded(table),
                     .replaced = rules_->guards_kept_keys ? partitions_ : std::set<std::string>()};
    const Regrouped regrouped =
        how.is_regrouped ? Regroup(site, SharesOf(intake_.binned), binning_, partitions_) : Regrouped();
    how.checks_all = how.is_regrouped && rules_->searches_files;  // As such an index does.
    const std::vector<Share> shares = SharesOf(how.is_regrouped ? regrouped.runs : intake_.binned);
    RouteAll(site, shares, how);
    if (!routing_->is_sound() && routing_->outline().to_compact.empty()) {
      how.checks_all = true;
      RouteAll(site, shares, how);
    }
    Drop(regrouped.runs);
    clock.EndStage("locate");
    WriteOutline outline = routing_->outline();
    AddLookup(regrouped.lookup, outline.counts.lookup);
    return outline;
  }

  WrittenRows Write(const hudi::Snapshot& table, const TaskContext& context, const std::vector<TaskOutline>& outlines,
                    const std::vector<hudi::WriteStat>& stats) override {
    Drop(intake_.binned);
    std::vector<RoutedTask> tasks;
    for (size_t i = 0; i < outlines.size(); ++i)
      tasks.push_back({&outlines[i], &stats[i], routing_->RangesOf(i, outlines[i])});
    WrittenRows written = WriteInWaves({table, rules_->settings.options, workspace_}, context, KeyColumnOf(*rules_),
                                       routing_->runs(), tasks);
    for (const Run& run : routing_->runs()) Drop(run);
    written.keys.workspace = workspace_;
    return written;
  }

 private:
  static std::vector<Share> SharesOf(const std::vector<BinnedRun>& runs) {
    return CutIntoShares(runs, BytesPerTask(WorkingBytes(runs)));
  }

  /// Whether many shares would meet the same files.
  bool IsCrowded(const hudi::Snapshot& table) const {
    const int64_t few_bytes = kFewShares * BytesPerTask(bytes_);
    // Each stage generates keys anew, so those that regrouping located would not be the ones written.
    if (!rules_->asks_index || rules_->has_new_keys || !table.schema()) return false;
    if (binning_.is_global) return bytes_ > few_bytes;
    return std::ranges::any_of(intake_.partitions, [&](const auto& seen) {
      return seen.second.working_bytes > few_bytes && !table.Slices(seen.first).empty();
    });
  }

  void RouteAll(const BatchSite& site, const std::vector<Share>& shares, const RouteTask& how) {
    std::vector<RouteTask> tasks(shares.size(), how);
    for (size_t i = 0; i < shares.size(); ++i) tasks[i].rows = shares[i];
    routing_.emplace(*rules_, RouteShares(site, tasks));
  }

  void Drop(const Run& run) {
    if (run.rows > 0) workspace_->scratch().Drop(run.file);
  }
  void Drop(const std::vector<BinnedRun>& runs) {
    for (const BinnedRun& binned : runs) Drop(binned.run);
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

std::unique_ptr<PreparedRows> StageRows(const hudi::Snapshot& table, const InputRows& input,
                                        std::shared_ptr<const BatchRules> rules) {
  return std::make_unique<StagedRows>(table, input, std::move(rules));
}

void AddStagedJobs(Jobs& jobs) {
  AddIntakeJobs(jobs);
  AddRegroupJobs(jobs);
  AddRouteJobs(jobs);
  AddWaveJobs(jobs);
}

}  // namespace lakedex
