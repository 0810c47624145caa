#include "write/services/compact.h"

#include <arrow/table.h>

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/file_names.h"
#include "source/hudi/listing.h"
#include "source/hudi/log_merge.h"
#include "source/hudi/meta_columns.h"
#include "write/base_file.h"
#include "write/services/plans.h"
#include "write/services/rollback.h"
#include "write/transaction.h"

namespace lakedex {
namespace {

namespace action = hudi::action;

void AddInputs(const std::vector<FileSlice>& slices, ServiceResult& result) {
  result.files_written += std::ssize(slices);
  for (const FileSlice& slice : slices) {
    for (const DataFile& file : hudi::FilesOf(slice)) result.files.push_back(file.path);
  }
}

void RunPlan(const hudi::Snapshot& table, const hudi::Instant& compaction, const WriteSettings& settings,
             ServiceResult& result) {
  const std::vector<FileSlice> slices = ReadCompactionPlan(table.timeline(), compaction);
  hudi::CommitMetadata commit = {.operation = "COMPACT", .schema = table.avro_schema()};
  for (const FileSlice& slice : slices) {
    commit.stats.push_back({slice.partition, slice.file_id,
                            JoinPath(slice.partition, hudi::BaseFileName(slice.file_id, compaction.time)),
                            slice.instant});
  }
  Transaction transaction(table, settings.options, action::kCompaction, compaction.time);
  transaction.Begin(commit.stats);
  ParallelFor(slices.size(), [&](size_t i) { CompactSlice(table, slices[i], settings.files, commit.stats[i]); });
  transaction.Commit(commit, {});
  result.instant = compaction.time;
  AddInputs(slices, result);
}

void RunPendingPlans(LockedTable& table, const WriteSettings& settings, ServiceResult& result) {
  for (const hudi::Instant& instant : table.snapshot().timeline().instants()) {
    if (settings.services.dry_run && instant.action == action::kCompaction)
      AddInputs(ReadCompactionPlan(table.snapshot().timeline(), instant), result);
  }
  while (!settings.services.dry_run) {
    const std::vector<hudi::Instant>& instants = table.snapshot().timeline().instants();
    const auto pending = std::ranges::find(instants, action::kCompaction, &hudi::Instant::action);
    if (pending == instants.end()) return;
    if (pending->state == hudi::State::kInflight) {
      RollBackAttempt(table.snapshot(), *pending);
    } else {
      RunPlan(table.snapshot(), *pending, settings, result);
    }
    table.Refresh();
  }
}

}  // namespace

void CompactSlice(const hudi::Snapshot& table, const FileSlice& slice, const FileSettings& files,
                  hudi::WriteStat& stat) {
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  std::optional<pq::File> opened;
  const pq::File* base = slice.base ? &opened.emplace(table.storage(), slice.base->path) : nullptr;
  pq::Edit edit = hudi::MergeLogs(table, slice, base, schema);
  edit.unchanged = ColumnsFixedByKey(table.config(), *schema);
  stat.inserted = edit.appended->num_rows();
  stat.updated = std::ssize(edit.replaced);
  stat.deleted = std::ssize(edit.deleted);
  StoreBaseFile(table.storage(), base, std::move(edit), files, stat);
}

ServiceResult CompactGroups(LockedTable& locked, const WriteSettings& settings, const std::vector<FileSlice>& slices) {
  ServiceResult result;
  RunPendingPlans(locked, settings, result);
  const hudi::Snapshot& table = locked.snapshot();
  GroupSet skipped = GroupsAwaitingClustering(table.timeline());
  skipped.merge(GroupsAwaitingCompaction(table.timeline()));
  std::vector<FileSlice> planned;
  for (const FileSlice& slice : slices) {
    const std::optional<FileSlice> now = table.FindSlice(slice.partition, slice.file_id);
    if (now && !now->logs.empty() && skipped.emplace(slice.partition, slice.file_id).second) planned.push_back(*now);
  }
  if (settings.services.dry_run) AddInputs(planned, result);
  if (planned.empty() || settings.services.dry_run) return result;
  table.storage().PutIfAbsent(
      table.timeline().PathOf(table.timeline().NextTime(), action::kCompaction, hudi::State::kRequested),
      CompactionPlanFile(planned));
  locked.Refresh();
  RunPendingPlans(locked, settings, result);
  return result;
}

ServiceResult Compact(LockedTable& table, const WriteSettings& settings) {
  if (!table.snapshot().config().is_merge_on_read()) return {};
  return CompactGroups(table, settings, table.snapshot().AllSlices());
}

void CompactIfDue(LockedTable& table, const WriteSettings& settings) {
  const int64_t since = table.snapshot().timeline().CountSince(action::kDeltaCommit, action::kCommit);
  if (settings.services.compact_every && since >= *settings.services.compact_every) Compact(table, settings);
}

}  // namespace lakedex
