#include "table/hudi/commit/restore.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/text.h"
#include "table/hudi/commit/rollback.h"
#include "table/hudi/commit/transaction.h"

#include "table/hudi/files/written_files.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/log/block.h"
#include "table/hudi/plans/rollback_records.h"
#include "table/hudi/timeline/readable.h"

namespace lakedex::hudi {
namespace {

struct LaterWrites {
  bool is_all = false;             ///< The file holds nothing else.
  std::set<std::string> instants;  ///< Otherwise, those that were appended to it.
};

LaterWrites FindLaterWrites(const Snapshot& table, const std::string& path, const std::string& savepoint) {
  const std::optional<FileName> name = ParseFileName(NameOf(path));
  if (!name) return {};
  if (name->instant > savepoint || !name->is_log || !table.config().is_version_6()) return {name->instant > savepoint};
  LaterWrites later;
  bool has_earlier = false;
  for (const LogBlock& block : ReadLogFile(table.storage(), path, [](int64_t) { return false; })) {
    const bool is_command = block.type == BlockType::kCommand;
    if (!is_command && block.instant() > savepoint) {
      later.instants.emplace(block.instant());
    } else {
      has_earlier = true;  // A command may be all that hides a failed write.
    }
  }
  return !has_earlier && (!later.instants.empty() || name->writer > savepoint) ? LaterWrites{true} : later;
}

std::vector<std::pair<std::string, LaterWrites>> ListLaterWrites(const Snapshot& table, const std::string& savepoint) {
  std::vector<std::pair<std::string, LaterWrites>> files;
  for (const std::string& partition : table.Partitions()) {
    for (const std::string& name : table.storage().ListNames(partition))
      files.push_back({JoinPath(partition, name), {}});
  }
  ParallelWait(files.size(), [&](size_t i) { files[i].second = FindLaterWrites(table, files[i].first, savepoint); });
  return files;
}

}  // namespace

std::vector<Instant> WritesAfter(const Timeline& timeline, const std::string& savepoint) {
  std::vector<Instant> writes;
  for (const Instant& instant : std::views::reverse(timeline.instants())) {
    if (instant.is_write() && instant.time > savepoint) writes.push_back(instant);
  }
  return writes;
}

std::vector<std::string> FilesAfter(const Snapshot& table, const std::string& savepoint) {
  std::vector<std::string> paths;
  for (const auto& [path, later] : ListLaterWrites(table, savepoint)) {
    if (later.is_all) paths.push_back(path);
  }
  return paths;
}

std::string BeginRestore(const Snapshot& table, const std::string& savepoint) {
  const Timeline& timeline = table.timeline();
  std::vector<UndoneInstant> targets;
  for (const Instant& write : WritesAfter(timeline, savepoint))
    targets.push_back({write.time, std::string(timeline.StoredAction(write.action))});
  std::string time = timeline.NextTime();
  const std::string plan = RestorePlanFile(savepoint, targets);
  CheckInterrupt();
  try {
    table.storage().PutIfAbsent(timeline.PathOf(time, action::kRestore, State::kRequested), plan);
  } catch (const Error& error) {  // Readers go by the plan as soon as it is there.
    Fail(ErrorKind::kCommitUnknown, "the restore of {} may or may not have begun: {}. Restore it again.",
         table.location(), error.what());
  }
  return time;
}

void RemoveSavepoint(Storage& table, const Instant& savepoint) {
  for (const std::string& path : savepoint.paths) table.Delete(path);
  table.Sync(savepoint.paths);
}

void FinishRestore(const Snapshot& table, const Instant& restore) {
  Storage& storage = table.storage();
  const Timeline& timeline = table.timeline();
  const std::string savepoint = RestoringTo(timeline);
  const std::vector<Instant> writes = WritesAfter(timeline, savepoint);
  if (timeline.FindCommit(savepoint) == nullptr || (!writes.empty() && writes[0].time > restore.time)) {
    Fail(ErrorKind::kConflict,
         "cannot write to {}: the restore {} to '{}' is unfinished, and another program has changed the table since. "
         "Finish it with Spark.",
         table.location(), restore.time, savepoint);
  }
  storage.PutIfAbsent(timeline.PathOf(restore.time, action::kRestore, State::kInflight), "");

  // Each step back is then a version that the table once had.
  std::vector<std::string> paths;
  for (const Instant& later : timeline.instants()) {
    if (later.action == action::kSavepoint && later.time > savepoint) RemoveSavepoint(storage, later);
  }
  for (const Instant& write : writes) {
    if (write.is_completed()) storage.Delete(paths.emplace_back(write.paths.back()));
  }
  storage.Sync(paths);

  paths.clear();
  for (const auto& [path, later] : ListLaterWrites(table, savepoint)) {
    if (later.is_all) paths.push_back(path);
    for (const std::string& instant : later.instants) WriteRollbackBlock(storage, path, restore.time, instant);
  }
  ParallelWait(paths.size(), [&](size_t i) { storage.Delete(paths[i]); });
  storage.Sync(paths);

  paths.clear();
  const std::vector<UndoneInstant> targets = TargetsOf(timeline, restore);
  for (const UndoneInstant& target : targets) {
    if (IsDigits(target.time) && target.time > savepoint) DeleteRings(storage, target);
  }
  for (const Instant& write : writes) {
    for (const std::string& path : std::views::reverse(write.paths)) storage.Delete(paths.emplace_back(path));
  }
  storage.Sync(paths);
  CompleteInstant(table, restore.time, action::kRestore, RestoreResultFile(restore.time, targets));
}

}  // namespace lakedex::hudi
