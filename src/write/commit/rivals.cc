#include "write/commit/rivals.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "source/hudi/metadata/index_definitions.h"
#include "storage/lock_wait.h"
#include "write/commit/table_lock.h"
#include "write/services/plans.h"

namespace lakedex {
namespace {

using hudi::Instant;
namespace action = hudi::action;

bool IsDataWrite(const Instant& instant) {
  return instant.action == action::kCommit || instant.action == action::kDeltaCommit ||
         instant.action == action::kReplaceCommit;
}

bool Meets(const Reach& reach, const hudi::CommitMetadata& commit) {
  const auto is_reached = [&](const std::string& partition) { return reach.partitions.contains(partition); };
  return reach.is_whole_table || std::ranges::any_of(commit.stats, is_reached, &hudi::WriteStat::partition) ||
         std::ranges::any_of(commit.replaced, [&](const auto& groups) { return is_reached(groups.first); });
}

/// Spark's upserts list their partitions in the inflight file.
bool StaysClearOf(const Reach& reach, const hudi::Timeline& timeline, const Instant& pending) {
  if (pending.state != hudi::State::kInflight || pending.action == action::kReplaceCommit) return false;
  try {
    const hudi::CommitMetadata planned = timeline.ReadCommit(pending);
    return !planned.stats.empty() && !Meets(reach, planned);
  } catch (const Error&) {
    return false;
  }
}

bool PlansOn(const Reach& reach, const hudi::Timeline& now) {
  GroupSet groups = GroupsAwaitingCompaction(now);
  groups.merge(GroupsAwaitingClustering(now));
  return std::ranges::any_of(groups, [&](const auto& group) { return reach.partitions.contains(group.first); });
}

/// `rival` is new, or has gone further, since `table`.
bool Invalidates(const Instant& rival, const hudi::Snapshot& table, const hudi::Timeline& now, const Reach& reach) {
  if (ChangesAlwaysMeet(table)) return true;
  if (rival.action == action::kClean || rival.action == action::kSavepoint) return false;
  if (rival.action == action::kRollback) return !rival.is_completed();
  if (!rival.is_write()) return true;
  if (!rival.is_completed()) return !IsDataWrite(rival) && PlansOn(reach, now);
  // We would carry the schema and the checkpoints of streams forward as they were.
  const hudi::CommitMetadata commit = now.ReadCommit(rival);
  const bool changes_schema = commit.schema.starts_with('{') && commit.schema != table.avro_schema();
  return Meets(reach, commit) || changes_schema || !commit.extra.empty() ||
         commit.operation == "INSERT_OVERWRITE_TABLE";
}

}  // namespace

LostRace::LostRace(const hudi::Snapshot& table, std::string_view cause)
    : Error(ErrorKind::kConflict,
            fmt::format("cannot write to {}: {}. Nothing was committed. Try again later, or raise {}.",
                        table.location(), cause, kLockWaitOption)) {}

void RetryLostRaces(const Storage& table, const std::function<void(bool has_lost)>& attempt) {
  using Clock = std::chrono::steady_clock;
  using std::chrono::milliseconds;
  constexpr int64_t kHudisWaitMillis = 60'000;
  const milliseconds patience(IntegerOption(table.options(), kLockWaitOption, 0).value_or(kHudisWaitMillis));
  Backoff backoff(milliseconds(2), milliseconds(1000));
  for (std::optional<Clock::time_point> first_loss;; backoff.Wait()) {
    try {
      return attempt(first_loss.has_value());
    } catch (const LostRace&) {
      if (!first_loss) first_loss = Clock::now();
      if (std::chrono::floor<milliseconds>(Clock::now() - *first_loss) >= patience) throw;
    }
  }
}

bool ChangesAlwaysMeet(const hudi::Snapshot& table) {
  return table.config().is_version_6() || !hudi::MetadataPartitions(table).empty();
}

/// Spark will notice a file group that we both changed, but not a key that we both added. A lakedex writer notices
/// both.
void CheckRunningRivals(const hudi::Snapshot& table, const hudi::Timeline& now, const Reach& reach) {
  for (const Instant& instant : now.instants()) {
    if (instant.is_completed() || !IsDataWrite(instant) ||
        RunnerOf(table.storage(), instant.time) != Runner::kOtherProgram)
      continue;
    if (!ChangesAlwaysMeet(table) && (!reach.adds_keys || StaysClearOf(reach, now, instant))) continue;
    throw LostRace(table, fmt::format("Spark is still running the {} {}", instant.action, instant.time));
  }
}

std::string CheckRivalsSince(const hudi::Snapshot& table, const std::string& instant, const Reach& reach,
                             bool was_unlocked) {
  const hudi::Timeline& before = table.timeline();
  const hudi::Timeline now(table.shared_storage(), table.config());
  if (const Instant* own = now.Find(instant); own == nullptr || own->state != hudi::State::kInflight) {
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
    if (Invalidates(rival, table, now, reach))
      throw LostRace(table, fmt::format("another writer's {} {} came first", rival.action, rival.time));
  }
  for (const Instant& earlier : before.instants()) {
    if (earlier.is_write() && now.Find(earlier.time) == nullptr &&
        now.IsCommitted(earlier.time) != earlier.is_completed())
      throw LostRace(table, fmt::format("the {} {} was undone or archived meanwhile", earlier.action, earlier.time));
  }
  if (!is_changed) return instant;
  const std::optional<hudi::TableConfig> config = hudi::TableConfig::Load(table.storage());
  if (!config || config->properties() != table.config().properties())
    throw LostRace(table, "its properties changed meanwhile");
  CheckRunningRivals(table, now, reach);
  return now.NextTime();
}

}  // namespace lakedex
