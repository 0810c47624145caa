#include "table/hudi/snapshot/changes.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/text.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/timeline/archived_timeline.h"
#include "table/hudi/timeline/readable.h"

namespace lakedex::hudi {
namespace {

/// Before table version 8, the timeline does not record when a commit completed.
bool KnowsCompletions(const Snapshot& table) { return !table.config().is_version_6(); }

const std::string& EndOf(const Snapshot& table, const Instant& commit) {
  return KnowsCompletions(table) ? commit.completed_at : commit.time;
}

/// When the commit of that name completed; or, if there is none, the time itself.
std::string EndOf(const Snapshot& table, const Version& version) {
  const auto* text = std::get_if<std::string>(&version);
  if (text != nullptr && (*text == "earliest" || (IsDigits(*text) && ParseInteger(*text) == 0))) return "0";
  const std::string time = table.timeline().InstantOf(version);
  const std::vector<Instant>& commits = table.timeline().commits();
  const bool is_archived = text == nullptr && !commits.empty() && time < commits[0].time;
  if (is_archived && !table.timeline().zone().is_known() && !HasWholeTimeline(table))
    table.timeline().zone().Ask(table.storage());
  const bool names_commit = text != nullptr && KnowsCompletions(table) && table.IsCommitted(time);
  return names_commit ? table.timeline().CompletionOf(time) : time;
}

/// The archived commits that were running at `time`.
std::vector<std::string> ArchivedAcross(const Snapshot& table, const std::string& time) {
  std::vector<std::string> times;
  if (!KnowsCompletions(table)) return times;
  const ArchivedTimeline archive(table.storage(), table.config());
  for (const ArchiveFile& file : archive.files()) {
    if (file.oldest > time) continue;
    for (const ArchivedInstant& instant : archive.Read(file, ArchivedTimeline::Detail::kTimes)) {
      if (instant.time <= time && time < instant.completed_at && IsDigits(instant.time)) times.push_back(instant.time);
    }
  }
  return times;
}

std::string IsOneOf(const std::vector<std::string>& times) {
  return fmt::format("{} IN ('{}')", kMetaColumns[kCommitTimeColumn], Join(times, "', '"));
}

/// Takes `changes` back to the commits that had completed by `end`.
void StopAt(const std::string& end, Changes& changes) {
  const std::shared_ptr<const Snapshot> newest = changes.table;
  const std::vector<Instant>& commits = newest->timeline().commits();
  const auto last = std::find_if(commits.rbegin(), commits.rend(),
                                 [&](const Instant& commit) { return EndOf(*newest, commit) <= end; });
  if (last == commits.rend()) {
    Fail(ErrorKind::kNotFound, "cannot read the changes to {} until {}: the oldest readable commit is {}",
         newest->location(), end, OldestReadable(newest->timeline()));
  }
  changes.table = std::make_shared<Snapshot>(newest->shared_storage(), newest->config(), last->time);
  std::vector<std::string> too_late;
  for (const Instant& commit : changes.table->timeline().commits()) {
    if (commit.time < last->time && EndOf(*newest, commit) > end) too_late.push_back(commit.time);
  }
  if (!too_late.empty()) changes.condition = fmt::format("({}) AND NOT {}", changes.condition, IsOneOf(too_late));
}

}  // namespace

Changes Changes::Between(const std::shared_ptr<Storage>& folder, const Version& since,
                         const std::optional<Version>& until) {
  const std::shared_ptr<const Snapshot> table = Snapshot::Open(folder);
  if (!table->config().has_meta_fields()) {
    Fail(ErrorKind::kUnsupported,
         "cannot read the changes to {}: its rows do not say when they were written "
         "(hoodie.populate.meta.fields=false). Read the whole table.",
         table->location());
  }
  const std::vector<Instant>& commits = table->timeline().commits();
  const std::string start = EndOf(*table, since);
  Changes changes = {table, fmt::format("{} > '{}'", kMetaColumns[kCommitTimeColumn], start)};
  if (commits.empty()) return changes;

  const bool is_active = EndOf(*table, commits.front()) <= start && SavedTimes(table->timeline()).empty();
  std::vector<std::string> running = is_active ? std::vector<std::string>() : ArchivedAcross(*table, start);
  if (is_active) changes.groups.emplace();
  for (const Instant& commit : commits) {
    if (EndOf(*table, commit) <= start) continue;
    if (commit.time <= start) running.push_back(commit.time);
    if (!is_active) continue;
    for (const FileChange& stat : table->timeline().ReadCommit(commit).stats)
      changes.groups->emplace(stat.partition, stat.file_id);
  }
  if (!running.empty()) changes.condition += " OR " + IsOneOf(running);
  if (!until) return changes;

  const std::string end = EndOf(*table, *until);
  if (end < start) Reject("`until` is before `since`: they stand for the times {} and {}", end, start);
  StopAt(end, changes);
  return changes;
}

bool Changes::MayBeIn(const std::string& partition) const {
  if (!groups) return true;
  const auto next = groups->lower_bound({partition, ""});
  return next != groups->end() && next->first == partition;
}

}  // namespace lakedex::hudi
