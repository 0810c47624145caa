#include "write/services/compact.h"

#include <arrow/table.h>

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/log/log_merge.h"
#include "source/hudi/meta_columns.h"
#include "write/commit/transaction.h"
#include "write/services/plans.h"
#include "write/services/rollback.h"
#include "write/tasks/base_file.h"

namespace lakedex {

struct Compaction {
  FileSlice slice;
  hudi::WriteStat stat;
  bool splices = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compaction, slice, stat, splices)

namespace {

namespace action = hudi::action;

hudi::WriteStat CompactSlice(const hudi::Snapshot& table, const Compaction& compaction, FileSettings files) {
  const FileSlice& slice = compaction.slice;
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  std::optional<pq::File> opened;
  const pq::File* base = slice.base ? &opened.emplace(table.storage(), slice.base->path) : nullptr;
  pq::Edit edit = hudi::MergeLogs(table, slice, base, schema);
  edit.unchanged = ColumnsFixedByKey(table.config(), *schema);
  hudi::WriteStat stat = compaction.stat;
  stat.inserted = edit.appended->num_rows();
  stat.updated = std::ssize(edit.replaced);
  stat.deleted = std::ssize(edit.deleted);
  files.splice = compaction.splices;
  StoreBaseFile(table.storage(), base, std::move(edit), files, stat);
  return stat;
}

std::vector<hudi::WriteStat> CompactSlices(const TableSite& site, const std::vector<Compaction>& compactions) {
  const FileSettings files = WriteSettings({.options = site.options()}).files;
  return ParallelMap("compact", compactions,
                     [&](const Compaction& compaction) { return CompactSlice(site.table(), compaction, files); });
}

constexpr Job kCompactSlices = {"compact", CompactSlices};

void AddInputs(const std::vector<FileSlice>& slices, ServiceResult& result) {
  result.files_written += std::ssize(slices);
  AppendPaths(slices, result.files);
}

/// A plan names its files without their sizes, by which the work is cut into tasks.
void AddSizes(const Storage& table, std::vector<FileSlice>& slices) {
  const auto measure = [&](DataFile& file) {
    file.size_bytes = table.Stat(file.path).value_or(DirectoryEntry()).size_bytes;
  };
  ForEachRequest(table, slices.size(), [&](size_t i) {
    if (std::optional<DataFile>& base = slices[i].base) measure(*base);
    std::ranges::for_each(slices[i].logs, measure);
  });
}

void RunPlan(const hudi::Snapshot& table, const hudi::Instant& compaction, const WriteSettings& settings,
             ServiceResult& result) {
  std::vector<FileSlice> slices = ReadCompactionPlan(table.timeline(), compaction);
  AddSizes(table.storage(), slices);
  CommitRewrite(table, settings, slices, action::kCompaction, compaction.time, {.operation = "COMPACT"});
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

void CommitRewrite(const hudi::Snapshot& table, const WriteSettings& settings, const std::vector<FileSlice>& slices,
                   std::string_view action, const std::string& time, hudi::CommitMetadata commit) {
  commit.schema = table.avro_schema();
  std::vector<Compaction> compactions;
  for (const FileSlice& slice : slices) {
    commit.stats.push_back({slice.partition, slice.file_id,
                            JoinPath(slice.partition, hudi::BaseFileName(slice.file_id, time)), slice.instant});
    compactions.push_back({slice, commit.stats.back(), settings.files.splice});
  }
  Transaction transaction(table, settings.options, action, time);
  transaction.Begin(commit.stats);
  const auto cost_of = [](const Compaction& compaction) {
    const int64_t base_bytes = compaction.slice.base ? compaction.slice.base->size_bytes : 0;
    return Cost{2 * (hudi::SizeOf(compaction.slice) - base_bytes), base_bytes};
  };
  commit.stats = Flatten(kCompactSlices.Run({table, settings.options}, CutIntoTasks(std::move(compactions), cost_of)));
  transaction.Commit(commit, {});
}

void AddCompactionJobs(Jobs& jobs) { kCompactSlices.AddTo(jobs); }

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
