#include "table/hudi/commit/rollback.h"

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "table/hudi/commit/restore.h"
#include "table/hudi/commit/transaction.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/files/written_files.h"
#include "table/hudi/indexes/hash_ring.h"
#include "table/hudi/metadata_writer/upkeep.h"
#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/timeline/timeline_notes.h"
#include "table/hudi/timeline/timeline_records.h"
#include "table/hudi/write/table_lock.h"

namespace lakedex::hudi {
namespace {

/// A listing finds them even if the instant's markers were lost.
WrittenFiles FilesOf(const Snapshot& table, const std::string& instant) {
  return FilesWrittenBy(table.storage(), table.timeline(), table.Partitions(), instant);
}

/// A plan that is waiting to be run outlives an attempt to run it.
bool KeepsPlan(const Timeline& timeline, const Instant& pending) {
  return pending.action == action::kCompaction ||
         (pending.action == action::kClustering && !IsOurPlan(timeline, pending));
}

/// Gives the time that the rollback must complete after.
std::string HideAppendedBlocks(const Snapshot& table, const std::string& time, const std::string& failed,
                               const std::vector<std::string>& logs) {
  if (logs.empty()) return "";
  CommitMetadata commands;
  for (const std::string& log : logs) commands.stats.push_back(WriteRollbackBlock(table.storage(), log, time, failed));
  const auto defaults = std::make_shared<Settings>(WriteOptions(), table.resources());
  return metadata::RecordCommit(*WriteSnapshot::Open(table.shared_storage(), defaults), time, commands, {})
      .completed_at;
}

/// Every step is safe to repeat, so this also finishes a rollback that died at `time`.
void RollBack(const Snapshot& table, const std::string& time, const UndoneInstant& target) {
  Storage& storage = table.storage();
  const Timeline& timeline = table.timeline();
  if (!IsDigits(target.time) || timeline.FindCommit(target.time) != nullptr) {
    Fail(ErrorKind::kConflict,
         "cannot write to {}: the rollback {} of the commit '{}' is unfinished. Finish it with Spark.",
         table.location(), time, target.time);
  }

  const WrittenFiles files = FilesOf(table, target.time);
  storage.PutIfAbsent(timeline.PathOf(time, action::kRollback, State::kRequested),
                      RollbackPlanFile(storage, target, files.own));
  storage.PutIfAbsent(timeline.PathOf(time, action::kRollback, State::kInflight), "");
  ParallelWait(files.own.size(), [&](size_t i) { storage.Delete(files.own[i]); });
  storage.Sync(files.own);
  DeleteRings(storage, target);
  metadata::RollBack(table, target.time);
  const std::string recorded_at = HideAppendedBlocks(table, time, target.time, files.shared_logs);

  if (const Instant* pending = timeline.Find(target.time)) {
    const size_t kept = KeepsPlan(timeline, *pending) ? 1 : 0;
    if (kept == 0) NoteRolledBack(storage, target.time);
    for (const std::string& path : pending->paths | std::views::drop(kept) | std::views::reverse) storage.Delete(path);
    storage.Sync(pending->paths);
  }
  storage.DeleteTree(MarkerFolder(target.time));
  CompleteInstant(table, time, action::kRollback, RollbackResultFile(storage, time, target, files.own), recorded_at);
}

/// And the Workspace of a driver that has died.
void DeleteOrphanMarkers(const Snapshot& table) {
  for (const std::string& time : table.storage().ListNames(MarkerFolder(""))) {
    const auto is_running = [&](const Instant& instant) {
      return instant.time == time && instant.state == State::kInflight;
    };
    if (!IsDigits(time) || std::ranges::any_of(table.timeline().instants(), is_running)) continue;
    if (RunnerOf(table.storage(), time) != Runner::kLakedex) table.storage().DeleteTree(MarkerFolder(time));
  }
}

}  // namespace

CommitOutcome CheckNoHeartbeat(const Snapshot& table, const Instant& instant) {
  const Runner runner = instant.is_completed() ? Runner::kNobody : RunnerOf(table.storage(), instant.time);
  if (runner == Runner::kNobody) return std::nullopt;
  return LostRace{fmt::format("{} is still running the {} {}", runner == Runner::kLakedex ? "another writer" : "Spark",
                              instant.action, instant.time)};
}

void RollBackAttempt(const Snapshot& table, const Instant& pending) {
  RollBack(table, table.timeline().NextTime(),
           {pending.time, std::string(table.timeline().StoredAction(pending.action))});
}

bool IsDeadWrite(const Snapshot& table, const Instant& instant) {
  if (!instant.is_write() || instant.is_completed() || instant.action == action::kLogCompaction) return false;
  if (instant.action == action::kReplaceCommit &&
      !Member(table.timeline().ReadPlan(instant), "clusteringPlan").is_null()) {
    return false;
  }
  return !KeepsPlan(table.timeline(), instant) && RunnerOf(table.storage(), instant.time) == Runner::kNobody;
}

void NoteRolledBack(Storage& table, const std::string& instant) {
  TimelineNotes notes = TimelineNotes::Load(table);
  if (notes.rolled_back.insert(instant).second) notes.Store(table);
}

std::vector<std::string> RolledBackWrites(const Snapshot& table) {
  const Timeline& timeline = table.timeline();
  const std::string_view plain_write = CommitAction(table.config());
  std::vector<std::string> times;
  for (const Instant& instant : timeline.instants()) {
    if (instant.action != action::kRollback) continue;
    const UndoneInstant target = TargetOf(timeline, instant);
    // A service may have succeeded at its next attempt, and been archived since.
    const bool is_final =
        target.action == plain_write || (!timeline.commits().empty() && target.time > timeline.commits()[0].time);
    if (is_final && IsDigits(target.time) && timeline.Find(target.time) == nullptr) times.push_back(target.time);
  }
  return times;
}

void DeleteLateFiles(const Snapshot& table, const std::string& instant) {
  const std::vector<std::string> paths = FilesOf(table, instant).own;
  for (const std::string& path : paths) table.storage().Delete(path);
  table.storage().Sync(paths);
}

void DeleteRings(Storage& table, const UndoneInstant& undone) {
  if (undone.action != action::kClustering && undone.action != action::kReplaceCommit) return;
  if (!table.Exists(ParentOf(HashRing::PathOf("", undone.time)))) return;
  std::vector<std::string> paths;
  for (const std::string& partition : ListPartitions(table)) {
    const HashRing ring = {partition, undone.time};
    for (const std::string& path : {ring.commit_marker_path(), ring.path()}) table.Delete(paths.emplace_back(path));
  }
  table.Sync(paths);
}

bool RollBackOneDeadWrite(const Snapshot& table) {
  const Timeline& timeline = table.timeline();
  for (const Instant& instant : std::views::reverse(timeline.instants())) {
    if (instant.is_completed()) continue;
    if (instant.action == action::kRestore && IsOurRestore(timeline, instant)) {
      FinishRestore(table, instant);
      return true;
    }
    if (instant.action == action::kRestore || instant.action == "indexing") {
      Fail(ErrorKind::kConflict, "cannot write to {}: the {} {} is unfinished. Wait for it, or finish it with Spark.",
           table.location(), instant.action, instant.time);
    }
    if (instant.action == action::kRollback) {
      RollBack(table, instant.time, TargetOf(timeline, instant));
      return true;
    }
    if (IsDeadWrite(table, instant)) {
      RollBackAttempt(table, instant);
      return true;
    }
  }
  DeleteOrphanMarkers(table);
  return false;
}

}  // namespace lakedex::hudi
