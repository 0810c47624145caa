#include "write/services/rollback.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/text.h"
#include "format/avro/container.h"
#include "source/hudi/file_names.h"
#include "source/hudi/listing.h"
#include "source/hudi/timeline_records.h"
#include "source/hudi/written_files.h"
#include "write/metadata/upkeep.h"
#include "write/services/plans.h"
#include "write/table_lock.h"
#include "write/transaction.h"
#include "write_index/bucket/hash_ring.h"

namespace lakedex {
namespace {

using avro::ArrayOf;
using avro::MapOf;
using avro::Nullable;
using hudi::Instant;
using hudi::Member;
using hudi::TextMember;
namespace action = hudi::action;

Json InstantInfoSchema() { return avro::Record("HoodieInstantInfo", {{"commitTime", "string"}, {"action", "string"}}); }

std::string PlanFile(const Storage& table, const Json& target, const std::vector<std::string>& paths) {
  const Json request = avro::Record("HoodieRollbackRequest", {{"partitionPath", "string"},
                                                              {"fileId", Nullable("string")},
                                                              {"latestBaseInstant", Nullable("string")},
                                                              {"filesToBeDeleted", ArrayOf("string")},
                                                              {"logBlocksToBeDeleted", Nullable(MapOf("long"))}});
  Json requests = Json::array();
  for (const std::string& path : paths) {
    requests.push_back({{"partitionPath", ParentOf(path)},
                        {"fileId", ""},
                        {"latestBaseInstant", ""},
                        {"filesToBeDeleted", Json::array({table.Locate(path)})},
                        {"logBlocksToBeDeleted", Json::object()}});
  }
  return avro::WriteRecordFile(
      hudi::ModelRecord("HoodieRollbackPlan", {{"instantToRollback", Nullable(InstantInfoSchema())},
                                               {"RollbackRequests", Nullable(ArrayOf(request))},
                                               hudi::VersionField()}),
      {{"instantToRollback", target}, {"RollbackRequests", requests}, {"version", 1}});
}

std::string ResultFile(const Storage& table, const std::string& time, const Json& target,
                       const std::vector<std::string>& paths) {
  const Json partition_schema =
      avro::Record("HoodieRollbackPartitionMetadata", {{"partitionPath", "string"},
                                                       {"successDeleteFiles", ArrayOf("string")},
                                                       {"failedDeleteFiles", ArrayOf("string")},
                                                       {"rollbackLogFiles", Nullable(MapOf("long"))},
                                                       {"logFilesFromFailedCommit", Nullable(MapOf("long"))}});
  Json partitions = Json::object();
  for (const std::string& path : paths) {
    Json& partition = partitions[std::string(ParentOf(path))];
    partition.update({{"partitionPath", ParentOf(path)},
                      {"rollbackLogFiles", Json::object()},
                      {"logFilesFromFailedCommit", Json::object()}});
    partition["successDeleteFiles"].push_back(table.Locate(path));
  }
  return avro::WriteRecordFile(
      hudi::ModelRecord("HoodieRollbackMetadata", {{"startRollbackTime", "string"},
                                                   {"timeTakenInMillis", "long"},
                                                   {"totalFilesDeleted", "int"},
                                                   {"commitsRollback", ArrayOf("string")},
                                                   {"partitionMetadata", MapOf(partition_schema)},
                                                   hudi::VersionField(),
                                                   {"instantsRollback", ArrayOf(InstantInfoSchema())}}),
      {{"startRollbackTime", time},
       {"timeTakenInMillis", 0},
       {"totalFilesDeleted", paths.size()},
       {"commitsRollback", Json::array({target["commitTime"]})},
       {"partitionMetadata", partitions},
       {"version", 1},
       {"instantsRollback", Json::array({target})}});
}

void CheckNoHeartbeat(const hudi::Snapshot& table, const Instant& pending) {
  const Runner runner = RunnerOf(table.storage(), pending.time);
  if (runner == Runner::kNobody) return;
  throw LostRace(table,
                 fmt::format("{} is still running the {} {}", runner == Runner::kLakedex ? "another writer" : "Spark",
                             pending.action, pending.time));
}

/// A listing finds them even if the instant's markers were lost.
std::vector<std::string> FilesOfPending(const hudi::Snapshot& table, const std::string& instant) {
  return hudi::FilesWrittenBy(table.storage(), table.timeline(), hudi::ListPartitions(table.storage()), instant).own;
}

/// Spark would take the ring of a resize that has left the timeline for one that succeeded.
void DeleteRings(Storage& table, const std::string& instant) {
  std::vector<std::string> paths;
  for (const std::string& partition : hudi::ListPartitions(table))
    table.Delete(paths.emplace_back(HashRing::PathOf(partition, instant)));
  table.Sync(paths);
}

/// Every step is safe to repeat, so this also finishes a rollback that died at `time`.
void RollBack(const hudi::Snapshot& table, const std::string& time, const Json& target) {
  Storage& storage = table.storage();
  const hudi::Timeline& timeline = table.timeline();
  const std::string failed = TextMember(target, "commitTime");
  if (!IsDigits(failed) || timeline.FindCommit(failed) != nullptr) {
    Fail(ErrorKind::kConflict,
         "cannot write to {}: the rollback {} of the commit '{}' is unfinished. Finish it with Spark.",
         table.location(), time, failed);
  }

  const std::vector<std::string> paths = FilesOfPending(table, failed);
  storage.PutIfAbsent(timeline.PathOf(time, action::kRollback, hudi::State::kRequested),
                      PlanFile(storage, target, paths));
  storage.PutIfAbsent(timeline.PathOf(time, action::kRollback, hudi::State::kInflight), "");
  for (const std::string& path : paths) storage.Delete(path);
  storage.Sync(paths);
  if (TextMember(target, "action") == action::kClustering) DeleteRings(storage, failed);
  metadata::RollBack(table, failed);

  for (const Instant& instant : timeline.instants()) {
    if (instant.time != failed) continue;
    // A compaction's plan outlives the attempt to run it.
    const size_t kept = instant.action == action::kCompaction ? 1 : 0;
    for (const std::string& path : instant.paths | std::views::drop(kept) | std::views::reverse) storage.Delete(path);
    storage.Sync(instant.paths);
  }
  storage.DeleteTree(MarkerFolder(failed));
  CompleteInstant(table, time, action::kRollback, ResultFile(storage, time, target, paths));
}

bool IsRolledBackIfDead(const hudi::Timeline& timeline, const Instant& pending) {
  if (pending.action == action::kClustering) return IsOurPlan(timeline, pending);
  if (pending.action == action::kReplaceCommit) return Member(timeline.ReadPlan(pending), "clusteringPlan").is_null();
  return pending.action == action::kCommit || pending.action == action::kDeltaCommit;
}

void DeleteOrphanMarkers(const hudi::Snapshot& table) {
  for (const std::string& time : table.storage().ListNames(MarkerFolder(""))) {
    const auto is_running = [&](const Instant& instant) {
      return instant.time == time && instant.state == hudi::State::kInflight;
    };
    if (IsDigits(time) && std::ranges::none_of(table.timeline().instants(), is_running))
      table.storage().DeleteTree(MarkerFolder(time));
  }
}

}  // namespace

void CheckNothingIsRunning(const hudi::Snapshot& table) {
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) CheckNoHeartbeat(table, instant);
  }
}

void RollBackAttempt(const hudi::Snapshot& table, const Instant& pending) {
  CheckNoHeartbeat(table, pending);
  RollBack(table, table.timeline().NextTime(), {{"commitTime", pending.time}, {"action", pending.action}});
}

bool RollBackOneDeadWrite(const hudi::Snapshot& table) {
  const hudi::Timeline& timeline = table.timeline();
  for (const Instant& instant : std::views::reverse(timeline.instants())) {
    if (instant.is_completed()) continue;
    if (instant.action == "restore" || instant.action == "indexing") {
      Fail(ErrorKind::kConflict, "cannot write to {}: the {} {} is unfinished. Wait for it, or finish it with Spark.",
           table.location(), instant.action, instant.time);
    }
    if (instant.action == action::kRollback) {
      RollBack(table, instant.time, Member(timeline.ReadPlan(instant), "instantToRollback"));
      return true;
    }
    if (IsRolledBackIfDead(timeline, instant) && RunnerOf(table.storage(), instant.time) == Runner::kNobody) {
      RollBackAttempt(table, instant);
      return true;
    }
  }
  DeleteOrphanMarkers(table);
  return false;
}

}  // namespace lakedex
