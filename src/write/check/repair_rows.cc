#include "write/check/repair_rows.h"

#include <arrow/table.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "format/parquet/column_access.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/log/ordering.h"
#include "source/hudi/meta_columns.h"
#include "write/batch_write.h"
#include "write/commit/transaction.h"
#include "write/tasks/base_file.h"

namespace lakedex::check {
namespace {

using PositionsByGroup = std::map<hudi::GroupId, std::vector<int64_t>>;

FileSlice SliceOf(const hudi::Snapshot& table, const hudi::GroupId& group) {
  std::optional<FileSlice> slice = table.FindSlice(group.partition, group.file_id);
  if (!slice || !slice->base || !slice->logs.empty()) {
    Fail(ErrorKind::kConflict,
         "cannot repair the file group '{}' of {}: a pending clustering has it. Run that with `lakedex cluster` first.",
         JoinPath(group.partition, group.file_id), table.location());
  }
  return std::move(*slice);
}

pq::File OpenBase(const hudi::Snapshot& table, const hudi::GroupId& group) {
  return {table.storage(), hudi::FilesOf(SliceOf(table, group)).front().path};
}

/// The positions of the copies that lose. The others are added to `winners`.
PositionsByGroup ChooseLosers(const hudi::Snapshot& table, const Findings& findings,
                              std::map<hudi::GroupId, GroupChange>& winners) {
  PositionsByGroup copies;
  for (const auto& [key, places] : findings.doubled) {
    for (const RowPlace& place : places) copies[place.group].push_back(place.position);
  }
  std::vector<std::string> fields = table.config().ordering_fields();
  fields.emplace_back(hudi::kMetaColumns[hudi::kCommitTimeColumn]);
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  std::map<hudi::GroupId, hudi::Ordering> orderings;
  for (auto& [group, positions] : copies) {
    std::ranges::sort(positions);
    orderings[group] = hudi::Ordering::Read(OpenBase(table, group), *schema, fields, positions);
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

/// The file is written afresh, so that nothing of its footer is carried over.
void RewriteBase(const hudi::Snapshot& table, std::span<const int64_t> dropped, const FileSettings& files,
                 hudi::WriteStat& stat) {
  const pq::File base = OpenBase(table, {stat.partition, stat.file_id});
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  const TablePtr none = Unwrap(arrow::Table::MakeEmpty(schema));
  std::vector<TablePtr> groups = {none};
  for (size_t i = 0; i < base.row_groups().size(); ++i) groups.push_back(base.Read(i, schema));
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < base.rows(); ++row) {
    if (!std::ranges::binary_search(dropped, row)) kept.push_back(row);
  }
  stat.deleted = std::ssize(dropped);
  StoreBaseFile(table.storage(), nullptr,
                {.replacements = none, .appended = TakeRows(*Unwrap(arrow::ConcatenateTables(groups)), kept)}, files,
                stat);
}

}  // namespace

void RewriteGroups(LockedTable& locked, const WriteSettings& settings, const Findings& findings) {
  const hudi::Snapshot& table = locked.snapshot();
  std::map<hudi::GroupId, GroupChange> winners;
  PositionsByGroup losers = ChooseLosers(table, findings, winners);
  for (const hudi::GroupId& group : findings.bad_footers) losers[group];

  const std::string instant = table.timeline().NextTime();
  hudi::CommitMetadata commit = {.operation = "UPSERT", .schema = table.avro_schema()};
  for (const auto& [group, positions] : losers) {
    commit.stats.push_back({group.partition, group.file_id,
                            JoinPath(group.partition, hudi::BaseFileName(group.file_id, instant)),
                            SliceOf(table, group).instant});
  }
  Transaction transaction(table, settings.options, CommitAction(table.config()), instant);
  transaction.Begin(commit.stats);
  ParallelFor(commit.stats.size(), [&](size_t i) {
    hudi::WriteStat& stat = commit.stats[i];
    RewriteBase(table, losers.at({stat.partition, stat.file_id}), settings.files, stat);
  });
  std::vector<GroupChange> changes;
  for (auto& [group, change] : winners) changes.push_back(std::move(change));
  transaction.Commit(commit, {std::move(changes)});
}

void CopyToRightBuckets(LockedTable& locked, const WriteSettings& settings, const Findings& findings) {
  const SchemaPtr schema = locked.snapshot().schema();
  std::vector<TablePtr> pieces;
  for (const auto& [group, positions] : findings.misplaced) {
    const pq::File base = OpenBase(locked.snapshot(), group);
    std::vector<ColumnPtr> columns;
    for (const FieldPtr& field : schema->fields()) columns.push_back(pq::ReadAt(base, field, positions));
    pieces.push_back(arrow::Table::Make(schema, std::move(columns)));
  }
  Commit commit;
  BatchWrite(locked.snapshot(), {Unwrap(arrow::ConcatenateTables(pieces)), Origin::kTyped}, settings)
      .Run(locked, commit);
}

}  // namespace lakedex::check
