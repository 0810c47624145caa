#include "write/services/clean.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "source/hudi/listing.h"
#include "source/hudi/timeline_records.h"
#include "write/metadata/upkeep.h"
#include "write/services/clean_records.h"
#include "write/transaction.h"

namespace lakedex {
namespace {

using hudi::Instant;
namespace action = hudi::action;

/// The oldest commit that must stay readable; null while the table has no more commits than it retains.
const Instant* EarliestRetained(const hudi::Timeline& timeline, int64_t retained) {
  const std::vector<Instant>& commits = timeline.commits();
  if (std::ssize(commits) <= retained) return nullptr;
  auto earliest = commits.end() - retained;
  const auto pending = std::ranges::find_if(
      timeline.instants(), [](const Instant& instant) { return instant.is_write() && !instant.is_completed(); });
  while (pending != timeline.instants().end() && earliest->time > pending->time) {
    if (earliest == commits.begin()) return nullptr;
    --earliest;
  }
  return &*earliest;
}

/// A savepoint keeps the slices that a read of its commit needs.
std::vector<std::string> SavedTimes(const hudi::Timeline& timeline) {
  std::vector<std::string> times;
  for (const Instant& instant : timeline.instants()) {
    if (instant.action == action::kSavepoint) times.push_back(instant.time);
  }
  return times;
}

/// How many of a group's slices, from the oldest on, the policy lets go.
int64_t ExpiredSlices(const hudi::Snapshot& table, const FileGroup& group, const ServiceSettings& policy,
                      const CleanPlan& plan) {
  const auto replaced_at = table.ReplacedAt(group);
  const int64_t count = std::ssize(group.slices);
  if (policy.clean_policy == CleanPolicy::kFileVersions) return replaced_at ? count : count - policy.retained;
  if (replaced_at && *replaced_at < plan.earliest_retained) return count;
  return std::ranges::lower_bound(group.slices, plan.earliest_retained, {}, &FileSlice::instant) -
         group.slices.begin() - 1;
}

void AddExpiredFiles(const hudi::Snapshot& table, const std::vector<std::string>& partitions,
                     const ServiceSettings& policy, CleanPlan& plan) {
  const std::vector<std::string> saved = SavedTimes(table.timeline());
  for (const std::string& partition : partitions) {
    for (const FileGroup& group : table.StoredGroups(partition)) {
      const int64_t expired = ExpiredSlices(table, group, policy, plan);
      for (int64_t i = 0; i < expired; ++i) {
        const std::string until =
            i + 1 < std::ssize(group.slices) ? group.slices[i + 1].instant : table.ReplacedAt(group).value_or("");
        if (std::ranges::any_of(
                saved, [&](const std::string& time) { return group.slices[i].instant <= time && time < until; }))
          continue;
        for (const DataFile& file : hudi::FilesOf(group.slices[i])) plan.paths.push_back(file.path);
      }
    }
  }
}

/// The partitions in which these commits made an older file needless.
std::vector<std::string> PartitionsSuperseded(const hudi::Timeline& timeline, std::span<const Instant> commits) {
  std::set<std::string> partitions;
  for (const Instant& commit : commits) {
    const hudi::CommitMetadata metadata = timeline.ReadCommit(commit);
    for (const auto& [partition, ids] : metadata.replaced) partitions.insert(partition);
    for (const hudi::WriteStat& stat : metadata.stats) {
      if (!stat.previous_instant.empty() && !NameOf(stat.path).starts_with('.')) partitions.insert(stat.partition);
    }
  }
  return {partitions.begin(), partitions.end()};
}

/// A write and its inline services make up to three commits. Only if one of the three that have just expired
/// superseded a file is it worth looking back to the last clean.
std::vector<std::string> PartitionsDue(const hudi::Snapshot& table, const Instant* earliest) {
  const hudi::Timeline& timeline = table.timeline();
  const std::span<const Instant> all = timeline.commits();
  const std::span<const Instant> expired = earliest == nullptr ? all : all.first(earliest - all.data());
  std::vector<std::string> partitions =
      PartitionsSuperseded(timeline, expired.last(std::min<size_t>(expired.size(), 3)));
  if (partitions.empty() || earliest == nullptr) return partitions;
  const Instant* last = timeline.LastCompleted(action::kClean);
  const std::string since =
      last != nullptr ? hudi::TextMember(timeline.ReadResult(*last), "earliestCommitToRetain") : "";
  if (since < all.front().time) return table.Partitions();
  return PartitionsSuperseded(timeline, {std::ranges::lower_bound(expired, since, {}, &Instant::time), expired.end()});
}

void Run(LockedTable& locked, const std::string& time, const CleanPlan& plan, const Options& options,
         ServiceResult& result) {
  const hudi::Snapshot& table = locked.snapshot();
  Storage& storage = table.storage();

  const std::string plan_file = CleanPlanFile(storage, plan);
  for (const auto state : {hudi::State::kRequested, hudi::State::kInflight}) {
    storage.PutIfAbsent(table.timeline().PathOf(time, action::kClean, state), plan_file);
  }
  ParallelWait(plan.paths.size(), [&](size_t i) { storage.Delete(plan.paths[i]); });
  storage.Sync(plan.paths);
  const std::string recorded_at = metadata::RecordClean(table, options, time, plan.paths);
  CompleteInstant(table, time, action::kClean, CleanResultFile(time, plan), recorded_at);
  result.instant = time;
  result.files_deleted += std::ssize(plan.paths);
  locked.Refresh();
}

ServiceResult CleanPartitions(LockedTable& locked, const WriteSettings& settings, bool everywhere) {
  ServiceResult result;
  for (const Instant& instant : std::vector(locked.snapshot().timeline().instants())) {
    if (instant.action != action::kClean || instant.is_completed()) continue;
    Run(locked, instant.time, ReadCleanPlan(locked.snapshot().timeline(), instant), settings.options, result);
  }
  const hudi::Snapshot& table = locked.snapshot();
  const ServiceSettings& policy = settings.services;
  const bool by_versions = policy.clean_policy == CleanPolicy::kFileVersions;
  const Instant* earliest = by_versions ? nullptr : EarliestRetained(table.timeline(), policy.retained);
  if (table.timeline().commits().empty() || (earliest == nullptr && !by_versions)) return result;

  CleanPlan plan = {.last_commit = table.timeline().commits().back().time};
  if (earliest != nullptr)
    std::tie(plan.earliest_retained, plan.earliest_action) = std::tie(earliest->time, earliest->action);
  AddExpiredFiles(table, everywhere ? table.Partitions() : PartitionsDue(table, earliest), policy, plan);
  if (!plan.paths.empty()) Run(locked, table.timeline().NextTime(), plan, settings.options, result);
  return result;
}

}  // namespace

ServiceResult Clean(LockedTable& table, const WriteSettings& settings) {
  return CleanPartitions(table, settings, true);
}

void CleanIfDue(LockedTable& table, const WriteSettings& settings) {
  if (settings.services.clean) CleanPartitions(table, settings, false);
}

}  // namespace lakedex
