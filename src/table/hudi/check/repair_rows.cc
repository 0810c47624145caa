#include "table/hudi/check/repair_rows.h"

#include <arrow/table.h>

#include "base/errors.h"
#include "source/ordering.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/services/rewrite.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/index_fit.h"
#include "write/batch_write.h"

namespace lakedex::hudi::check {
namespace {

using PositionsByGroup = std::map<GroupId, std::vector<int64_t>>;

FileSlice SliceOf(const Snapshot& table, const GroupId& group) {
  std::optional<FileSlice> slice = table.FindSlice(group.partition, group.file_id);
  if (!slice || !slice->base || !slice->logs.empty()) {
    Fail(ErrorKind::kConflict,
         "cannot repair the file group '{}' of {}: a pending clustering has it. Run that with `lakedex cluster` first.",
         JoinPath(group.partition, group.file_id), table.location());
  }
  return std::move(*slice);
}

/// The positions of the copies that lose. The others are added to `winners`.
PositionsByGroup ChooseLosers(const Snapshot& table, const Findings& findings,
                              std::map<GroupId, GroupChange>& winners) {
  PositionsByGroup copies;
  for (const auto& [key, places] : findings.doubled) {
    for (const RowPlace& place : places) copies[place.group].push_back(place.position);
  }
  std::vector<std::string> fields = table.config().ordering_fields();
  fields.emplace_back(kMetaColumns[kCommitTimeColumn]);
  const SchemaPtr schema = WithMetaColumns(*table.schema());
  std::map<GroupId, Ordering> orderings;
  for (auto& [group, positions] : copies) {
    std::ranges::sort(positions);
    orderings[group] = Ordering::Read(*OpenBaseFile(table, SliceOf(table, group)), *schema, fields, positions);
  }
  const auto row_of = [&](const RowPlace& place) {
    return std::ranges::lower_bound(copies[place.group], place.position) - copies[place.group].begin();
  };

  PositionsByGroup losers;
  for (const auto& [key, places] : findings.doubled) {
    const RowPlace* best = places.data();
    for (const RowPlace& place : std::span(places).subspan(1)) {
      const bool wins = orderings[place.group].Replaces(row_of(place), orderings[best->group], row_of(*best));
      const RowPlace& loser = wins ? *std::exchange(best, &place) : place;
      losers[loser.group].push_back(loser.position);
    }
    winners.try_emplace(best->group, best->group.partition, best->group.file_id)
        .first->second.added.push_back(key.second);
  }
  for (auto& [group, positions] : losers) std::ranges::sort(positions);
  return losers;
}

}  // namespace

CommitIntent IntentOfDistinctKeys(const LockedTable& locked) {
  return {CommitAction(locked.snapshot().config()),
          {.operation = "UPSERT", .extra = {{kKeysEntry, KeysEntryFor(true, locked.OpenIndex()->traits().global)}}}};
}

void RewriteGroups(LockedTable& locked, const Findings& findings) {
  const Snapshot& table = locked.snapshot();
  std::map<GroupId, GroupChange> winners;
  PositionsByGroup losers = ChooseLosers(table, findings, winners);
  for (const GroupId& group : findings.bad_footers) losers[group];

  std::vector<Rewrite> rewrites;
  for (auto& [group, positions] : losers)
    rewrites.push_back({SliceOf(table, group), std::move(positions), /*splices=*/false});
  KeyChanges keys;
  for (auto& [group, change] : winners) keys.held.push_back(std::move(change));
  RunAndRefresh(locked, [&] { return PlanRewrites(locked, IntentOfDistinctKeys(locked), rewrites, keys); });
}

void CopyToRightBuckets(LockedTable& locked, const Findings& findings) {
  const WriteSnapshot& table = locked.snapshot();
  if (!locked.stored().is_settled()) CheckIndexFitsFiles(table, locked.settings().index, *locked.OpenIndex());
  std::vector<TablePtr> pieces;
  for (const auto& [group, positions] : findings.misplaced)
    pieces.push_back(table.ReadRows(SliceOf(table, group), positions, table.schema()));
  WriteBatch(
      locked, [&](const WritableSnapshot& /*now*/) { return WriteInput{{Unwrap(arrow::ConcatenateTables(pieces))}}; },
      /*may_unlock=*/false);
}

}  // namespace lakedex::hudi::check
