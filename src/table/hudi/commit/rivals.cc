#include "table/hudi/commit/rivals.h"

#include <algorithm>

#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/write/table_lock.h"

namespace lakedex::hudi {
namespace {

bool IsDataWrite(const Instant& instant) {
  return instant.action == action::kCommit || instant.action == action::kDeltaCommit ||
         instant.action == action::kReplaceCommit;
}

bool Meets(const ConflictScope& scope, const CommitMetadata& commit) {
  const auto is_reached = [&](const std::string& partition) { return scope.partitions.contains(partition); };
  return scope.is_whole_table || std::ranges::any_of(commit.stats, is_reached, &FileChange::partition) ||
         std::ranges::any_of(commit.replaced, [&](const auto& groups) { return is_reached(groups.first); });
}

/// Spark's upserts list their partitions in the inflight file.
bool StaysClearOf(const ConflictScope& scope, const Timeline& timeline, const Instant& pending) {
  if (pending.state != State::kInflight || pending.action == action::kReplaceCommit) return false;
  try {
    const CommitMetadata planned = timeline.ReadCommit(pending);
    return !planned.stats.empty() && !Meets(scope, planned);
  } catch (const Error&) {
    return false;
  }
}

bool PlansOn(const ConflictScope& scope, const Timeline& now) {
  GroupSet groups = GroupsAwaitingCompaction(now);
  groups.merge(GroupsAwaitingClustering(now));
  return std::ranges::any_of(groups, [&](const auto& group) { return scope.partitions.contains(group.first); });
}

/// `rival` is new, or has gone further, since `table`.
bool Invalidates(const Instant& rival, const Snapshot& table, const Timeline& now, const ConflictScope& scope) {
  if (ChangesAlwaysMeet(table)) return true;
  if (rival.action == action::kClean || rival.action == action::kSavepoint) return false;
  if (rival.action == action::kRollback) return !rival.is_completed();
  if (!rival.is_write()) return true;
  if (!rival.is_completed()) return !IsDataWrite(rival) && PlansOn(scope, now);
  // We would carry the schema and the checkpoints of streams forward as they were.
  const CommitMetadata commit = now.ReadCommit(rival);
  const bool changes_schema = commit.schema.starts_with('{') && commit.schema != table.avro_schema();
  return Meets(scope, commit) || changes_schema || commit.extra.size() > commit.extra.count(kKeysEntry) ||
         commit.operation == "INSERT_OVERWRITE_TABLE";
}

}  // namespace

bool ChangesAlwaysMeet(const Snapshot& table) {
  return table.config().is_version_6() || !MetadataPartitions(table).empty();
}

/// Spark will notice a file group that we both changed, but not a key that we both added. A lakedex writer notices
/// both.
CommitOutcome CheckRunningRivals(const Snapshot& table, const Timeline& now, const std::string& own,
                                 const ConflictScope& scope) {
  for (const Instant& instant : now.instants()) {
    if (instant.is_completed() || !IsDataWrite(instant) || instant.time == own ||
        RunnerOf(table.storage(), instant.time) != Runner::kOtherProgram)
      continue;
    if (!ChangesAlwaysMeet(table) && (!scope.adds_keys || StaysClearOf(scope, now, instant))) continue;
    return LostRace{fmt::format("Spark is still running the {} {}", instant.action, instant.time)};
  }
  return std::nullopt;
}

RivalCheck CheckRivalsSince(const Snapshot& table, const std::string& instant, const ConflictScope& scope,
                            bool was_unlocked) {
  const Timeline& before = table.timeline();
  // Taking the lock again has made the listings anew.
  if (!was_unlocked) table.storage().ForgetListings(table.config().timeline_folder());
  const Timeline now(table.shared_storage(), table.config(), table.resources().now);
  if (const Instant* own = now.Find(instant); own == nullptr || own->state != State::kInflight) {
    Fail(ErrorKind::kConflict,
         "another program rolled back our write to {}, so nothing was committed. Spark does that unless it is set up "
         "for several writers; see docs/safety.md.",
         table.location());
  }
  bool is_changed = was_unlocked;
  for (const Instant& rival : now.instants()) {
    const Instant* earlier = before.Find(rival.time);
    if (rival.time == instant || (earlier != nullptr && (earlier->is_completed() || earlier->state == rival.state)))
      continue;
    is_changed = true;
    // Another attempt would take it for dead, and roll it back.
    if (!was_unlocked && !rival.is_completed() && IsDataWrite(rival) &&
        RunnerOf(table.storage(), rival.time) == Runner::kNobody) {
      Fail(ErrorKind::kConflict,
           "another program is writing to {} without its lock, so nothing was committed. Try "
           "again once it has finished.",
           table.location());
    }
    if (Invalidates(rival, table, now, scope))
      return {LostRace{fmt::format("another writer's {} {} came first", rival.action, rival.time)}};
  }
  for (const Instant& earlier : before.instants()) {
    if (earlier.is_write() && now.Find(earlier.time) == nullptr &&
        now.IsCommitted(earlier.time) != earlier.is_completed())
      return {LostRace{fmt::format("the {} {} was undone or archived meanwhile", earlier.action, earlier.time)}};
  }
  if (!is_changed) return {};
  if (!was_unlocked) table.storage().ForgetListings("");
  const std::optional<TableConfig> config = TableConfig::Load(table.storage());
  if (!config || config->properties() != table.config().properties())
    return {LostRace{"its properties changed meanwhile"}};
  return {CheckRunningRivals(table, now, instant, scope), now.LatestTime()};
}

}  // namespace lakedex::hudi
