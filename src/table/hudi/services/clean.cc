#include "table/hudi/services/clean.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "base/parallel.h"
#include "index/forget.h"
#include "index/state/index_log.h"
#include "storage/locations.h"
#include "table/hudi/commit/transaction.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/metadata_writer/compact.h"
#include "table/hudi/metadata_writer/upkeep.h"
#include "table/hudi/plans/clean_records.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/timeline/readable.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

using Commits = std::span<const Instant>;

const Instant* FirstPendingWrite(const Timeline& timeline) {
  const auto pending = std::ranges::find_if(
      timeline.instants(), [](const Instant& instant) { return instant.is_write() && !instant.is_completed(); });
  return pending == timeline.instants().end() ? nullptr : &*pending;
}

/// How many of a group's slices, from the oldest on, the policy lets go.
int64_t ExpiredSlices(const Snapshot& table, const FileGroup& group, const ServiceSettings& policy,
                      const CleanPlan& plan) {
  const auto replaced_at = table.ReplacedAt(group);
  const int64_t count = std::ssize(group.slices);
  if (policy.clean_policy == CleanPolicy::kFileVersions) return replaced_at ? count : count - policy.retained;
  if (replaced_at && *replaced_at < plan.earliest_retained) return count;
  return std::ranges::lower_bound(group.slices, plan.earliest_retained, {}, &FileSlice::instant) -
         group.slices.begin() - 1;
}

/// Whether a read of one of these commits needs the slice.
bool IsSaved(const Snapshot& table, const FileGroup& group, int64_t slice, const std::vector<std::string>& saved) {
  const std::string until =
      slice + 1 < std::ssize(group.slices) ? group.slices[slice + 1].instant : table.ReplacedAt(group).value_or("");
  return std::ranges::any_of(
      saved, [&](const std::string& time) { return group.slices[slice].instant <= time && time < until; });
}

void AddExpiredFiles(const Snapshot& table, const std::vector<std::string>& partitions, const ServiceSettings& policy,
                     CleanPlan& plan) {
  if (partitions.empty()) return;
  const std::vector<std::string> saved = SavedTimes(table.timeline());
  const GroupSet planned = GroupsAwaitingCompaction(table.timeline());
  if (table.storage().is_remote())
    ParallelWait(partitions.size(), [&](size_t i) { table.StoredGroups(partitions[i]); });
  for (const std::string& partition : partitions) {
    int64_t slices_left = 0;
    std::multimap<std::string, DataFile> change_logs;
    if (table.config().IsOn(property::kChangeLogs)) change_logs = ListChangeLogs(table.storage(), partition);
    for (const FileGroup& group : table.StoredGroups(partition)) {
      slices_left += std::ssize(group.slices);
      int64_t expired = ExpiredSlices(table, group, policy, plan);
      if (planned.contains({partition, group.file_id})) expired = std::min(expired, std::ssize(group.slices) - 1);
      for (int64_t i = 0; i < expired; ++i) {
        if (IsSaved(table, group, i, saved)) continue;
        for (const DataFile& file : FilesOf(group.slices[i])) plan.paths.push_back(file.path);
        for (auto [log, end] = change_logs.equal_range(group.file_id); log != end; ++log) {
          if (log->second.instant == group.slices[i].instant) plan.paths.push_back(log->second.path);
        }
        --slices_left;
      }
    }
    if (slices_left == 0 && !table.StoredGroups(partition).empty()) plan.partitions.push_back(partition);
  }
}

/// The partitions in which these commits made an older file needless.
std::vector<std::string> PartitionsSuperseded(const Timeline& timeline, Commits commits) {
  std::set<std::string> partitions;
  const auto fetched = timeline.PrefetchCommits(commits);
  for (const Instant& commit : commits) {
    const CommitMetadata metadata = timeline.ReadCommit(commit);
    for (const auto& [partition, ids] : metadata.replaced) partitions.insert(partition);
    for (const FileChange& stat : metadata.stats) {
      if (!stat.previous_instant.empty() && !NameOf(stat.path).starts_with('.')) partitions.insert(stat.partition);
    }
  }
  return {partitions.begin(), partitions.end()};
}

/// A write and its inline services make up to three commits. Only if one of the three that have just expired
/// superseded a file is it worth looking back to the last clean. What this misses is cleaned before it is archived.
std::vector<std::string> PartitionsDue(const Snapshot& table, const ServiceSettings& policy) {
  const Timeline& timeline = table.timeline();
  const bool by_versions = policy.clean_policy == CleanPolicy::kFileVersions;
  const Commits expired = by_versions ? Commits(timeline.commits()) : ExpiredCommits(table, policy);
  std::vector<std::string> partitions =
      PartitionsSuperseded(timeline, expired.last(std::min<size_t>(expired.size(), 3)));
  if (partitions.empty() || by_versions) return partitions;
  const Instant* last = timeline.LastCompleted(action::kClean);
  const std::string since = last != nullptr ? TextMember(timeline.ReadResult(*last), "earliestCommitToRetain") : "";
  if (since.empty()) return table.Partitions();
  return PartitionsSuperseded(timeline, {std::ranges::lower_bound(expired, since, {}, &Instant::time), expired.end()});
}

/// Says whether it is gone. One that has other files stays.
bool DeletePartition(Storage& table, const std::string& partition) {
  const std::vector<std::string> names = table.ListNames(partition);
  const auto is_marker = [](const std::string& name) { return name.find(kPartitionMarker) <= 1; };  // Or its .crc
  if (partition.empty() || !std::ranges::all_of(names, is_marker)) return false;
  std::vector<std::string> paths;
  for (const std::string& name : names) table.Delete(paths.emplace_back(JoinPath(partition, name)));
  for (std::string_view folder = partition; !folder.empty(); folder = ParentOf(folder)) table.Delete(folder);
  table.Sync(paths);
  return true;
}

void CarryOut(LockedTable& locked, const std::string& time, CleanPlan plan, ServiceResult& result) {
  result.files_deleted += std::ssize(plan.paths);
  result.files.insert(result.files.end(), plan.paths.begin(), plan.paths.end());
  if (locked.settings().services.dry_run) return;
  const Snapshot& table = locked.snapshot();
  Storage& storage = table.storage();
  if (FirstPendingWrite(table.timeline()) != nullptr) plan.partitions.clear();  // It may be about to use one.

  const std::string plan_file = CleanPlanFile(storage, plan);
  for (const auto state : {State::kRequested, State::kInflight})
    storage.PutIfAbsent(table.timeline().PathOf(time, action::kClean, state), plan_file);
  ParallelWait(plan.paths.size(), [&](size_t i) { storage.Delete(plan.paths[i]); });
  storage.Sync(plan.paths);
  std::erase_if(plan.partitions, [&](const std::string& partition) { return !DeletePartition(storage, partition); });
  const std::string recorded_at =
      metadata::RecordClean(locked.snapshot(), time, plan.paths, plan.partitions).completed_at;
  CompleteInstant(table, time, action::kClean, CleanResultFile(time, plan), recorded_at);
  result.instant = time;
  locked.Refresh();
}

void FinishPending(LockedTable& locked, ServiceResult& result) {
  const auto is_pending = [](const Instant& instant) {
    return instant.action == action::kClean && !instant.is_completed();
  };
  std::vector<Instant> pending;
  std::ranges::copy_if(locked.snapshot().timeline().instants(), std::back_inserter(pending), is_pending);
  for (const Instant& clean : pending)
    CarryOut(locked, clean.time, ReadCleanPlan(locked.snapshot().timeline(), clean), result);
}

CleanPlan NewPlan(const Timeline& timeline, CleanPolicy policy, const Instant* earliest) {
  return {.policy = std::string(Name(policy)),
          .earliest_retained = earliest != nullptr ? earliest->time : "",
          .earliest_action = earliest != nullptr ? earliest->action : "",
          .last_commit = timeline.commits().back().time,
          .savepoints = SavedTimes(timeline)};
}

/// Whether the commit `time` or the one before it deleted rows. A clean that retains it takes their last versions.
bool DeletesRows(const Timeline& timeline, const std::string& time) {
  const std::vector<Instant>& commits = timeline.commits();
  const auto end = std::ranges::upper_bound(commits, time, {}, &Instant::time);
  return std::any_of(end - std::min<ptrdiff_t>(end - commits.begin(), 2), end, [&](const Instant& commit) {
    const CommitMetadata metadata = timeline.ReadCommit(commit);
    return !metadata.replaced.empty() ||
           std::ranges::any_of(metadata.stats, [](const FileChange& file) { return file.deleted > 0; });
  });
}

void CleanPartitions(LockedTable& locked, const std::vector<std::string>& partitions, ServiceResult& result) {
  const Snapshot& table = locked.snapshot();
  const ServiceSettings& policy = locked.settings().services;
  const bool by_versions = policy.clean_policy == CleanPolicy::kFileVersions;
  const size_t expired = ExpiredCommits(table, policy).size();
  if (table.timeline().commits().empty() || (expired == 0 && !by_versions)) return;
  CleanPlan plan =
      NewPlan(table.timeline(), policy.clean_policy, by_versions ? nullptr : &table.timeline().commits()[expired]);
  AddExpiredFiles(table, partitions, policy, plan);
  if (plan.paths.empty()) return;
  const std::string retained_from = by_versions ? plan.last_commit : plan.earliest_retained;
  CarryOut(locked, table.timeline().NextTime(), std::move(plan), result);
  if (locked.settings().services.dry_run) return;
  if (metadata::ForgetDeletedKeys(locked.snapshot(), retained_from)) locked.Refresh();
  const bool has_bounds = !locked.snapshot().metadata_settings().indexes.empty();
  if (has_bounds && DeletesRows(locked.snapshot().timeline(), retained_from) &&
      metadata::ForgetDeletedFiles(locked.snapshot()))
    locked.Refresh();
  ForgetInIndexes(locked.snapshot());
}

}  // namespace

Commits ExpiredCommits(const Snapshot& table, const ServiceSettings& policy) {
  if (!policy.knows_retention) return {};
  const Commits commits = table.timeline().commits();
  const auto count_before = [&](const std::string& time) {
    return std::ranges::lower_bound(commits, time, {}, &Instant::time) - commits.begin();
  };
  int64_t count = policy.clean_policy == CleanPolicy::kCommits ? std::ssize(commits) - policy.retained : 0;
  if (policy.clean_policy == CleanPolicy::kHours) {
    constexpr int64_t kCentury = 100 * 365 * 24;
    const auto cutoff = table.resources().now() - std::chrono::hours(std::min(policy.retained, kCentury));
    const TimelineZone& zone = table.timeline().zone();
    const std::string oldest =
        zone.is_known() ? table.timeline().InstantOf(cutoff) : FormatInstant(cutoff, zone.OrWestmost());
    count = std::min<int64_t>(count_before(oldest), std::ssize(commits) - 1);
  }
  if (const Instant* pending = FirstPendingWrite(table.timeline()))
    count = std::min<int64_t>(count, count_before(pending->time) - 1);
  return commits.first(std::max<int64_t>(count, 0));
}

void CheckKnowsRetention(const LockedTable& table) {
  if (table.settings().services.knows_retention) return;
  Reject(
      "cannot clean or archive {}: another engine created it, and no clean of that engine shows how much history it "
      "retains. Give its retention, as in {}=10; a write stores it for good.",
      table.snapshot().location(), CountOptionOf(CleanPolicy::kCommits));
}

ServiceResult Clean(LockedTable& table) {
  CheckKnowsRetention(table);
  ServiceResult result;
  FinishPending(table, result);
  CleanPartitions(table, table.snapshot().Partitions(), result);
  if (table.settings().services.dry_run) return result;
  PruneLedger(table.snapshot(), /*is_thorough=*/true);
  if (table.snapshot().timeline().LastCompleted(action::kClean) != nullptr)
    metadata::ForgetDeletedFiles(table.snapshot());
  return result;
}

void PruneLedger(const WriteSnapshot& table, bool is_thorough) {
  if (table.ledger().has_files())
    table.ledger().Prune(OldestReadable(table.timeline()), SavedTimes(table.timeline()), is_thorough);
}

void ForgetInIndexes(const WriteSnapshot& table) {
  if (!table.storage().Exists(kLakedexFolder) && !table.storage().options().contains(kIndexLocationOption)) return;
  Options options = table.storage().options();
  for (const char* name : {kQueryType, kAsOf}) options.erase(name);
  indexes::ForgetDeletedFiles({table.location(), kFormat, options, nullptr, table.resources()});
}

void CleanIfDue(LockedTable& table) {
  if (!table.settings().services.clean) return;
  ServiceResult result;
  FinishPending(table, result);
  CleanPartitions(table, PartitionsDue(table.snapshot(), table.settings().services), result);
}

bool CleanAfter(LockedTable& table, Commits commits) {
  const std::vector<std::string> partitions = PartitionsSuperseded(table.snapshot().timeline(), commits);
  ServiceResult result;
  FinishPending(table, result);
  CleanPartitions(table, partitions, result);
  return result.instant.has_value();
}

void CleanAllButNewest(LockedTable& locked, const std::vector<std::string>& paths) {
  ServiceResult result;
  FinishPending(locked, result);
  const Snapshot& table = locked.snapshot();
  CleanPlan plan = NewPlan(table.timeline(), CleanPolicy::kCommits, &table.timeline().commits().back());
  plan.paths = paths;
  for (const std::string& partition : ListPartitions(table.storage())) {
    if (table.Slices(partition).empty()) plan.partitions.push_back(partition);
  }
  if (!paths.empty() || !plan.partitions.empty()) CarryOut(locked, table.timeline().NextTime(), plan, result);
}

}  // namespace lakedex::hudi
