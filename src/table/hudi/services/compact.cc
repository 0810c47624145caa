#include "table/hudi/services/compact.h"

#include <arrow/table.h>

#include <algorithm>
#include <optional>

#include "table/hudi/commit/transaction.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/services/rewrite.h"

namespace lakedex::hudi {

namespace {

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

bool HasLogsOf(const Snapshot& table, double share_of_bases) {
  double lacking_bytes = 0;
  for (const FileSlice& slice : table.AllSlices()) {
    if (slice.base && !slice.logs.empty())
      lacking_bytes += share_of_bases * static_cast<double>(slice.base->size_bytes);
    for (const DataFile& log : slice.logs) lacking_bytes -= static_cast<double>(log.size_bytes);
  }
  return lacking_bytes <= 0;
}

void RunPendingPlans(LockedTable& locked, ServiceResult& result) {
  for (const Instant& listed : std::vector(locked.snapshot().timeline().instants())) {
    if (listed.action != action::kCompaction) continue;
    if (locked.settings().services.dry_run) {
      AddInputs(ReadCompactionPlan(locked.snapshot().timeline(), listed), result);
      continue;
    }
    std::vector<FileSlice> slices;
    const auto plan = [&]() -> std::optional<Change> {
      const Instant* pending = locked.ReadyPlan(listed.time);
      if (pending == nullptr) return std::nullopt;
      slices = ReadCompactionPlan(locked.snapshot().timeline(), *pending);
      AddSizes(locked.snapshot().storage(), slices);
      return PlanRewrites(locked, {action::kCompaction, {"COMPACT"}, listed.time}, RewritesOf(slices));
    };
    if (!RunAndRefresh(locked, plan)) continue;
    result.instant = listed.time;
    AddInputs(slices, result);
  }
}

}  // namespace

ServiceResult CompactGroups(LockedTable& locked, const std::vector<FileSlice>& slices) {
  ServiceResult result;
  RunPendingPlans(locked, result);
  const WriteSnapshot& table = locked.snapshot();
  const Settings& settings = table.settings();
  GroupSet skipped = table.BusyGroups();
  std::vector<FileSlice> planned;
  for (const FileSlice& slice : slices) {
    const std::optional<FileSlice> now = table.FindSlice(slice.partition, slice.file_id);
    if (now && !now->logs.empty() && skipped.emplace(slice.partition, slice.file_id).second) planned.push_back(*now);
  }
  if (settings.services.dry_run) AddInputs(planned, result);
  if (planned.empty() || settings.services.dry_run) return result;
  table.storage().PutIfAbsent(
      table.timeline().PathOf(table.timeline().NextTime(), action::kCompaction, State::kRequested),
      CompactionPlanFile(planned));
  locked.Refresh();
  RunPendingPlans(locked, result);
  return result;
}

ServiceResult Compact(LockedTable& table) {
  if (!table.snapshot().config().is_merge_on_read()) return {};
  return CompactGroups(table, table.snapshot().AllSlices());
}

void CompactIfDue(LockedTable& table) {
  const int64_t since = table.snapshot().timeline().CountSince(action::kDeltaCommit, action::kCommit);
  const ServiceSettings& services = table.settings().services;
  if (since < services.compact_every.value_or(INT64_MAX)) return;
  if (since / 10 >= *services.compact_every || HasLogsOf(table.snapshot(), services.compact_log_share)) Compact(table);
}

}  // namespace lakedex::hudi
