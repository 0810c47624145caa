#include "table/hudi/services/archive_choice.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/services/clean.h"
#include "table/hudi/timeline/readable.h"
#include "table/hudi/write/checkpoints.h"

namespace lakedex::hudi {
namespace {

using Commits = std::span<const Instant>;

Commits Before(Commits commits, const std::string& time) {
  return {commits.begin(), std::ranges::lower_bound(commits, time, {}, &Instant::time)};
}

/// Hudi ignores those logs of the metadata table whose commit is archived, so they must have been compacted.
Commits InMetadataBaseFiles(const Snapshot& table, Commits commits) {
  if (commits.empty() || MetadataPartitions(table).empty()) return commits;
  const MetadataTable metadata(table);
  const Instant* compaction = metadata.timeline().LastCompleted(action::kCommit);
  return {commits.begin(), std::ranges::find_if(commits, [&](const Instant& commit) {
            return compaction == nullptr || commit.completed_at > compaction->time;
          })};
}

/// Incremental readers take all that is archived to have completed before the first active commit did.
Commits CompletedFirst(const Timeline& timeline, Commits commits) {
  while (!commits.empty() && std::ranges::max(commits, {}, &Instant::completed_at).completed_at >
                                 timeline.commits()[commits.size()].completed_at) {
    commits = commits.first(commits.size() - 1);
  }
  return commits;
}

/// Without the replacecommit, the groups that it replaced would be live again.
bool LeftReplacedFiles(const Snapshot& table, const CommitMetadata& commit) {
  for (const auto& [partition, ids] : commit.replaced) {
    const std::vector<FileGroup>& groups = table.StoredGroups(partition);
    for (const std::string& id : ids) {
      if (std::ranges::binary_search(groups, id, {}, &FileGroup::file_id)) return true;
    }
  }
  return false;
}

}  // namespace

Commits SurplusCommits(const Snapshot& table, const ServiceSettings& policy, bool at_once) {
  const Timeline& timeline = table.timeline();
  const Commits all = timeline.commits();
  int64_t kept = policy.min_active_commits;
  if (policy.clean_policy != CleanPolicy::kFileVersions)
    kept = std::max(kept, std::ssize(all) - std::ssize(ExpiredCommits(table, policy)) + 1);
  // Services are due after so many commits, which they count here.
  if (table.config().is_merge_on_read()) kept = std::max(kept, policy.compact_every.value_or(0));
  kept = std::max(kept, policy.cluster_every.value_or(0));
  const int64_t slack = at_once ? 0 : policy.max_active_commits - policy.min_active_commits;
  if (std::ssize(all) - kept <= slack) return {};

  Commits commits = all.first(all.size() - kept);
  for (const Instant& instant : timeline.instants()) {
    if (instant.is_completed() && instant.action != action::kSavepoint) continue;
    const size_t earlier = Before(all, instant.time).size();
    // A pending instant must not become the first: its files would pass for committed once it was rolled back.
    commits = commits.first(std::min(commits.size(), instant.is_completed() || earlier == 0 ? earlier : earlier - 1));
    break;
  }
  return CompletedFirst(timeline, InMetadataBaseFiles(table, commits));
}

Commits DispensableCommits(const Snapshot& table, Commits commits) {
  const Timeline& timeline = table.timeline();
  for (const Instant& commit : commits) {
    if (!LeftReplacedFiles(table, timeline.ReadCommit(commit))) continue;
    commits = Before(commits, commit.time);
    break;
  }
  if (commits.empty()) return commits;
  // The schema and the checkpoints hold until another commit says them anew.
  for (const Instant& commit : std::views::reverse(timeline.commits())) {
    if (!timeline.ReadCommit(commit).schema.starts_with('{')) continue;
    commits = Before(commits, commit.time);
    break;
  }
  for (const auto& [name, checkpoint] : ActiveCheckpoints(timeline)) commits = Before(commits, checkpoint.instant);
  // A restore, or a rollback of the last write and its upkeep, would take away a later copy of a checkpoint.
  constexpr int64_t kCommitsOfWrite = 3;
  std::vector<std::string> earlier = SavedTimes(timeline);
  earlier.push_back(
      timeline.commits()[std::max<int64_t>(std::ssize(timeline.commits()) - 1 - kCommitsOfWrite, 0)].time);
  for (const std::string& time : earlier) {
    for (const auto& [name, checkpoint] : ActiveCheckpoints(timeline, time))
      commits = Before(commits, checkpoint.instant);
  }
  return CompletedFirst(timeline, commits);
}

}  // namespace lakedex::hudi
