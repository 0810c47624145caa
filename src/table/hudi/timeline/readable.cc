#include "table/hudi/timeline/readable.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/errors.h"
#include "base/text.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

/// By partition and file id: the newest instant of which a file was cleaned.
using CleanedGroups = std::map<std::pair<std::string, std::string>, std::string>;

void AddCleanedGroups(const Json& plan, CleanedGroups& groups) {
  for (const std::string& path : FilesToClean(plan)) {
    const FileName name = *ParseFileName(NameOf(path));
    std::string& newest = groups[{std::string(ParentOf(path)), name.file_id}];
    newest = std::max(newest, name.instant);
  }
}

/// The last commit that made one of those files needless; every version before it lacks that file.
std::string LastSuperseding(const Timeline& timeline, CleanedGroups groups) {
  std::string last;
  for (const Instant& commit : timeline.commits()) {
    if (groups.empty()) break;
    const auto supersede = [&](const std::string& partition, const std::string& file_id) {
      const auto group = groups.find({partition, file_id});
      if (group == groups.end() || group->second >= commit.time) return;
      groups.erase(group);
      last = commit.time;
    };
    const CommitMetadata metadata = timeline.ReadCommit(commit);
    for (const FileChange& stat : metadata.stats) {
      if (!NameOf(stat.path).starts_with('.')) supersede(stat.partition, stat.file_id);
    }
    for (const auto& [partition, ids] : metadata.replaced) {
      for (const std::string& id : ids) supersede(partition, id);
    }
  }
  return last;
}

}  // namespace

std::vector<std::string> SavedTimes(const Timeline& timeline) {
  std::vector<std::string> times;
  for (const Instant& instant : timeline.instants()) {
    if (instant.action == action::kSavepoint) times.push_back(instant.time);
  }
  return times;
}

std::string OldestReadable(const Timeline& timeline) {
  const std::vector<Instant>& commits = timeline.commits();
  if (commits.empty()) return "";
  // Spark can be told to archive the commits around a savepoint, so those at the start say nothing of what follows.
  const std::vector<std::string> saved = SavedTimes(timeline);
  const auto first = std::find_if(commits.begin(), commits.end() - 1, [&](const Instant& commit) {
    return !std::ranges::binary_search(saved, commit.time);
  });
  std::string oldest = first->time;
  CleanedGroups cleaned;
  for (const Instant& instant : std::views::reverse(timeline.instants())) {
    if (instant.time <= oldest) break;
    if (instant.action != action::kClean) continue;
    const Json plan = timeline.ReadPlan(instant);
    const std::string retained = plan.is_null() ? TextMember(timeline.ReadResult(instant), "earliestCommitToRetain")
                                                : TextMember(Member(plan, "earliestInstantToRetain"), "timestamp");
    oldest = std::max(oldest, retained);
    if (retained.empty()) AddCleanedGroups(plan, cleaned);
  }
  oldest = std::max(oldest, LastSuperseding(timeline, std::move(cleaned)));
  return (std::ranges::upper_bound(commits, oldest, {}, &Instant::time) - 1)->time;  // A restore may have undone it.
}

void CheckReadableAsOf(const Timeline& timeline, std::string_view as_of, std::string_view location) {
  const std::string oldest = OldestReadable(timeline);
  if (oldest.empty()) Fail(ErrorKind::kNotFound, "cannot read {} as of {}: it has no commits", location, as_of);
  const std::vector<std::string> saved = SavedTimes(timeline);
  if (as_of >= oldest || std::ranges::count(saved, as_of) > 0) return;
  Fail(ErrorKind::kNotFound,
       "cannot read {} as of {}, which was cleaned or archived, or is before its time: {}the oldest readable commit "
       "is {}",
       location, as_of, !saved.empty() && saved[0] < oldest ? "savepoints aside, " : "", oldest);
}

std::vector<std::string> FilesToClean(const Json& plan) {
  std::vector<std::string> paths;
  for (const auto& [partition, files] : Member(plan, "filePathsToBeDeletedPerPartition").items()) {
    if (std::ranges::count(Split(partition, '/'), "..") > 0) continue;
    for (const Json& file : files) {
      const std::string name(NameOf(TextMember(file, "filePath")));
      if (ParseFileName(name)) paths.push_back(JoinPath(partition, name));
    }
  }
  return paths;
}

std::string RestoringTo(const Timeline& timeline) {
  for (const Instant& instant : timeline.instants()) {
    if (instant.action == action::kRestore && !instant.is_completed())
      return TextMember(timeline.ReadPlan(instant), "savepointToRestoreTimestamp");
  }
  return "";
}

}  // namespace lakedex::hudi
