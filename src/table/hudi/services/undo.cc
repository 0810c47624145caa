#include "table/hudi/services/undo.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "table/hudi/commit/restore.h"
#include "table/hudi/commit/rollback.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/files/written_files.h"
#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/services/clean.h"

#include "table/hudi/services/metadata_rebuild.h"
#include "table/hudi/services/savepoint.h"
#include "table/hudi/timeline/readable.h"

namespace lakedex::hudi {
namespace {

/// The slices of the version `target` that a later commit changed or replaced.
std::vector<FileSlice> ChangedSince(const Snapshot& target, const std::string& time) {
  GroupSet groups;
  for (const Instant& commit : target.timeline().commits()) {
    if (commit.time <= time) continue;
    const CommitMetadata metadata = target.timeline().ReadCommit(commit);
    for (const FileChange& stat : metadata.stats) groups.emplace(stat.partition, stat.file_id);
    for (const auto& [partition, ids] : metadata.replaced) {
      for (const std::string& id : ids) groups.emplace(partition, id);
    }
  }
  std::vector<FileSlice> slices;
  for (const auto& [partition, id] : groups) {
    if (std::optional<FileSlice> slice = target.FindSlice(partition, id)) slices.push_back(std::move(*slice));
  }
  return slices;
}

/// Tells the index that `instant` put the keys of each slice there. It holds one slice's keys at a time.
void PutKeys(WriteIndex& index, const Snapshot& table, std::span<const FileSlice> slices, const std::string& instant) {
  for (const FileSlice& slice : slices) {
    const ColumnPtr keys = ReadLiveKeys(table, slice);
    GroupChange change = {slice.partition, slice.file_id};
    AppendViews(*keys, change.added);
    index.Update(instant, {&change, 1});
  }
}

/// Runs `undo`, which takes the table back to the commit `time`, or to before its first if that is empty, and takes
/// the indexes along.
void GoBack(LockedTable& locked, const std::string& time, const std::function<void()>& undo) {
  // An external index has forgotten the keys that were deleted since. An entry in the name of no commit makes it look
  // in the files, which is right whether or not `undo` gets done.
  const std::string no_commit(17, '9');
  std::vector<FileSlice> changed;
  if (!time.empty() && IsExternal(locked.OpenIndex()->traits())) {
    const Snapshot target(locked.snapshot().shared_storage(), locked.snapshot().config(), time);
    changed = ChangedSince(target, time);
    PutKeys(*locked.OpenIndex(), target, changed, no_commit);
  }
  MetadataRebuild metadata(locked);
  undo();
  try {
    metadata.Finish();

    ForgetInIndexes(locked.snapshot());
    if (changed.empty()) return;
    const std::unique_ptr<WriteIndex> index = locked.OpenIndex();
    PutKeys(*index, locked.snapshot(), changed, time);
    index->Committed();
  } catch (const Error& error) {
    Fail(ErrorKind::kCommitUnknown, "{} was taken back, but its index is left for the next write to mend: {}",
         locked.snapshot().location(), error.what());
  }
}

void AddUndone(const Snapshot& table, const std::string& time, ServiceResult& result) {
  const std::vector<std::string> partitions = ListPartitions(table.storage());
  std::ranges::move(FilesWrittenBy(table.storage(), table.timeline(), partitions, time).own,
                    std::back_inserter(result.files));
  result.files_deleted = std::ssize(result.files);
  result.instants.push_back(time);
}

std::optional<std::string> LastRollback(const LockedTable& locked) {
  const Instant* rollback = locked.snapshot().timeline().LastCompleted(action::kRollback);
  return rollback != nullptr ? std::optional(rollback->time) : std::nullopt;
}

ServiceResult RollBackDeadWrites(LockedTable& locked, bool dry_run) {
  ServiceResult result;
  for (const Instant& instant : locked.snapshot().timeline().instants()) {
    if (IsDeadWrite(locked.snapshot(), instant)) AddUndone(locked.snapshot(), instant.time, result);
  }
  if (dry_run) return result;
  locked.Recover();
  if (!result.instants.empty()) result.instant = LastRollback(locked);
  return result;
}

void CheckCanCancel(const Snapshot& table, const Instant& pending) {
  const std::vector<Instant>& commits = table.timeline().commits();
  const bool logs_need_it = pending.action == action::kCompaction && table.config().is_version_6() &&
                            !commits.empty() && commits.back().time > pending.time;
  const bool resizes = pending.action == action::kClustering && ResizesBuckets(table.timeline(), pending);
  if (!logs_need_it && !resizes && pending.action != action::kLogCompaction) return;
  Fail(ErrorKind::kUnsupported, "cannot roll back the {} {} of {}: later commits may rely on its plan. {}",
       pending.action, pending.time, table.location(),
       logs_need_it ? "Run it with `lakedex compact`." : "Finish it with Spark.");
}

/// The commit, after the compactions and clusterings that have followed it, newest first.
std::vector<Instant> WithLaterUpkeep(const Timeline& timeline, const Instant& commit) {
  std::vector<Instant> undone;
  for (const Instant& later : std::views::reverse(timeline.commits())) {
    if (later.time <= commit.time) break;
    const std::string operation = timeline.ReadCommit(later).operation;
    if (operation == "COMPACT" || operation == "CLUSTER") undone.push_back(later);
  }
  undone.push_back(commit);
  return undone;
}

/// The commit before them; empty if they are the table's first.
std::string CheckCanUndo(const Snapshot& table, std::span<const Instant> undone) {
  const Timeline& timeline = table.timeline();
  const Instant& commit = undone.back();
  for (const Instant& other : timeline.instants()) {
    const bool is_undone = std::ranges::count(undone, other.time, &Instant::time) > 0;
    if (other.action == action::kSavepoint && is_undone)
      Reject("cannot roll back {} of {}: it has a savepoint. Delete that first.", other.time, table.location());
    if (is_undone || !other.is_write() || (other.time <= commit.time && other.completed_at <= commit.completed_at))
      continue;
    Reject("cannot roll back {} of {}: the {} {} came after it. Roll back the newest first, or restore a savepoint.",
           commit.time, table.location(), other.action, other.time);
  }
  const std::vector<Instant>& commits = timeline.commits();
  if (commits.size() > undone.size()) {
    const std::string& previous = commits[commits.size() - undone.size() - 1].time;
    CheckReadableAsOf(timeline, previous, table.location());
    return previous;
  }
  if (HasWholeTimeline(table)) return "";
  Fail(ErrorKind::kNotFound, "cannot roll back {} of {}: it is the oldest readable commit", commit.time,
       table.location());
}

/// Without its completed file, a commit is a dead write or a plan, and readers see the version before it.
void Reopen(const Snapshot& table, const Instant& commit) {
  if (commit.paths.size() == 1) {
    table.storage().PutIfAbsent(table.timeline().PathOf(commit.time, commit.action, State::kInflight), "");
  }
  table.storage().Delete(commit.paths.back());
  table.storage().Sync(std::array{commit.paths.back()});
}

void Cancel(LockedTable& locked, const std::string& time) {
  locked.Refresh();
  RollBackAttempt(locked.snapshot(), *locked.snapshot().timeline().Find(time));
  locked.Refresh();
  if (const Instant* plan = locked.snapshot().timeline().Find(time)) {
    NoteRolledBack(locked.snapshot().storage(), time);
    locked.snapshot().storage().Delete(plan->paths.front());
    locked.snapshot().storage().Sync(plan->paths);
    locked.Refresh();
  }
}

}  // namespace

ServiceResult RollBackInstant(LockedTable& locked, const std::string& time) {
  const bool dry_run = locked.settings().services.dry_run;
  if (time.empty()) return RollBackDeadWrites(locked, dry_run);
  if (const Instant* listed = locked.snapshot().timeline().Find(time);
      listed != nullptr && !IsDeadWrite(locked.snapshot(), *listed))
    locked.AwaitRivals();
  const Instant* found = locked.snapshot().timeline().Find(time);
  if (found == nullptr || !found->is_write()) {
    Fail(ErrorKind::kNotFound, "{} has no commit '{}' on its active timeline. See its history.",
         locked.snapshot().location(), time);
  }
  if (IsDeadWrite(locked.snapshot(), *found)) return RollBackDeadWrites(locked, dry_run);
  const Instant target = *found;
  if (!dry_run) locked.Recover();
  if (locked.snapshot().timeline().Find(time) == nullptr) return {.instants = {time}};  // By a restore that had died.

  const std::vector<Instant> undone =
      target.is_completed() ? WithLaterUpkeep(locked.snapshot().timeline(), target) : std::vector{target};
  std::string previous;
  target.is_completed() ? void(previous = CheckCanUndo(locked.snapshot(), undone))
                        : CheckCanCancel(locked.snapshot(), target);
  ServiceResult result;
  for (const Instant& instant : undone) AddUndone(locked.snapshot(), instant.time, result);
  if (dry_run) return result;
  if (target.is_completed()) {
    GoBack(locked, previous, [&] {
      try {
        for (const Instant& instant : undone) {
          Reopen(locked.snapshot(), instant);
          Cancel(locked, instant.time);
        }
      } catch (const Error& error) {
        Fail(ErrorKind::kCommitUnknown, "the commit {} of {} may be undone already: {}. Look at the table's history.",
             time, locked.snapshot().location(), error.what());
      }
    });
  } else {
    Cancel(locked, time);
  }
  result.instant = LastRollback(locked);
  return result;
}

ServiceResult Restore(LockedTable& locked, const std::string& savepoint) {
  FindSavepoint(locked.snapshot(), savepoint);
  locked.AwaitRivals();
  if (!locked.settings().services.dry_run) locked.Recover();
  const Snapshot& table = locked.snapshot();
  FindSavepoint(table, savepoint);
  Snapshot(table.shared_storage(), table.config(), savepoint).AllSlices();  // Throws if a file is missing.

  ServiceResult result = {.files = FilesAfter(table, savepoint)};
  result.files_deleted = std::ssize(result.files);
  for (const Instant& write : WritesAfter(table.timeline(), savepoint)) result.instants.push_back(write.time);
  if (locked.settings().services.dry_run || result.instants.empty()) return result;
  GoBack(locked, savepoint, [&] {
    result.instant = BeginRestore(locked.snapshot(), savepoint);
    try {
      locked.Refresh();
      locked.Recover();
    } catch (const Error& error) {
      Fail(ErrorKind::kCommitUnknown, "the restore of {} has begun, and the next write will finish it: {}",
           locked.snapshot().location(), error.what());
    }
  });
  return result;
}

}  // namespace lakedex::hudi
