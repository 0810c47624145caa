#include "table/hudi/options/shown_retention.h"

#include <algorithm>
#include <ranges>

#include "table/hudi/layout/file_names.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/plans/clean_records.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

/// The most versions that the clean at `time` left of a live file group that it deleted from.
int64_t VersionsLeft(const Snapshot& table, const CleanPlan& plan, const std::string& time) {
  int64_t versions = 0;
  for (const std::string& path : plan.paths) {
    const std::vector<FileGroup>& groups = table.StoredGroups(std::string(ParentOf(path)));
    const auto group = std::ranges::find(groups, ParseFileName(NameOf(path))->file_id, &FileGroup::file_id);
    if (group == groups.end() || table.ReplacedAt(*group)) continue;
    versions = std::max(versions,
                        std::ranges::lower_bound(group->slices, time, {}, &FileSlice::instant) - group->slices.begin());
  }
  return versions;
}

/// A clean records its policy, and not how much that retains. Zero if the rest does not show it.
int64_t CountRetained(const Snapshot& table, CleanPolicy policy, const CleanPlan& plan, const std::string& time) {
  if (policy == CleanPolicy::kFileVersions) return VersionsLeft(table, plan, time);
  const std::vector<Instant>& commits = table.timeline().commits();
  const auto earliest = std::ranges::find(commits, plan.earliest_retained, &Instant::time);
  if (earliest == commits.end()) return 0;
  if (policy == CleanPolicy::kCommits) return std::ranges::lower_bound(commits, time, {}, &Instant::time) - earliest;
  if (earliest == commits.begin()) return 0;
  return std::chrono::floor<std::chrono::hours>(ParseInstant(time) - ParseInstant((earliest - 1)->time)).count();
}

}  // namespace

Options RetentionShown(const Snapshot& table) {
  const Timeline& timeline = table.timeline();
  for (const Instant& clean : std::views::reverse(timeline.instants())) {
    // Our own cleans claim to take no time. They may have been a purge's, or followed options for one call.
    if (clean.action != action::kClean || NumberMember(timeline.ReadResult(clean), "timeTakenInMillis") == 0) continue;
    const CleanPlan plan = ReadCleanPlan(timeline, clean);
    for (const CleanPolicy policy : {CleanPolicy::kCommits, CleanPolicy::kFileVersions, CleanPolicy::kHours}) {
      const int64_t count = Name(policy) == plan.policy ? CountRetained(table, policy, plan, clean.time) : 0;
      if (count > 0) return {{option::kCleanPolicy, plan.policy}, {CountOptionOf(policy), std::to_string(count)}};
    }
    break;
  }
  return {};
}

}  // namespace lakedex::hudi
