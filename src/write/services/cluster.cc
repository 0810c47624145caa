#include "write/services/cluster.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "source/hudi/files/file_names.h"
#include "write/commit/external_index.h"
#include "write/commit/transaction.h"
#include "write/options/index_fit.h"
#include "write/options/option_catalog.h"
#include "write/plan/fresh_buckets.h"
#include "write/services/cluster_rows.h"
#include "write/services/resize_buckets.h"
#include "write/services/rollback.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

using hudi::Instant;
namespace action = hudi::action;

bool HasBuckets(const hudi::Snapshot& table, const Options& options) {
  return FindWriteIndex(options.at(option::kIndex))(table, options)->traits().assigns_groups;
}

/// `time` is that of a stored plan, or empty for a new one.
void CarryOut(LockedTable& locked, const WriteSettings& settings, ClusterPlan plan, std::string time,
              ServiceResult& result) {
  const hudi::Snapshot& table = locked.snapshot();
  CheckOrder(table, plan.order);
  AppendPaths(plan.Inputs(), result.files);
  if (settings.services.dry_run) {
    for (const ClusterGroup& group : plan.groups) result.files_written += group.files;
    return;
  }
  std::optional<FreshBuckets> buckets;
  if (HasBuckets(table, settings.options)) {
    const std::vector<FileSlice> inputs = plan.Inputs();
    buckets.emplace(table, settings.options.at(option::kIndex), inputs);
    plan.groups.clear();
    for (const FileSlice& slice : inputs) plan.groups.push_back({{slice}});
  }
  const std::string plan_file = time.empty() ? ClusterPlanFile(table.storage(), plan) : "";
  if (time.empty()) time = table.timeline().NextTime();

  hudi::CommitMetadata commit = {.operation = "CLUSTER", .schema = table.avro_schema()};
  std::vector<ClusterTask> tasks;
  for (const ClusterGroup& group : plan.groups) {
    const FileSlice& source = group.slices[0];
    for (const FileSlice& slice : group.slices) commit.replaced[slice.partition].push_back(slice.file_id);
    for (int64_t i = 0; i < group.files; ++i) {
      const std::string id = buckets ? buckets->IdFor(source.partition, source.file_id) : hudi::NewFileId();
      commit.stats.push_back({source.partition, id, JoinPath(source.partition, hudi::BaseFileName(id, time))});
    }
    tasks.push_back({group.slices, plan.order, {commit.stats.end() - group.files, commit.stats.end()}});
  }
  Transaction transaction(table, settings.options, action::kClustering, time);
  transaction.Begin(commit.stats, plan_file);
  commit.stats = RunClusterTasks({table, settings.options}, std::move(tasks));
  if (buckets) buckets->StoreRings(transaction, time);

  const std::unique_ptr<WriteIndex> index = OpenExternalIndex(table, settings.options);
  if (index) {
    std::vector<FileSlice> written;
    for (const hudi::WriteStat& stat : commit.stats)
      written.push_back({stat.partition, stat.file_id, time, DataFile{stat.path, time, stat.size_bytes}});
    transaction.LeaveToRollback();
    PutKeys(*index, table, written, time);
  }
  transaction.Commit(commit, {});
  if (index) index->Committed();
  if (buckets) buckets->MarkRings(table.storage());
  result.instant = time;
  result.files_written += std::ssize(commit.stats);
  locked.Refresh();
}

}  // namespace

ServiceResult RunPendingClusterings(LockedTable& locked, const WriteSettings& settings) {
  ServiceResult result;
  for (const Instant& pending : std::vector(locked.snapshot().timeline().instants())) {
    if (pending.action != action::kClustering || IsOurPlan(locked.snapshot().timeline(), pending)) continue;
    if (ResizesBuckets(locked.snapshot().timeline(), pending)) continue;  // Writers have been filling its new buckets.
    if (pending.state == hudi::State::kInflight && !settings.services.dry_run) {
      RollBackAttempt(locked.snapshot(), pending);
      locked.Refresh();
    }
    ClusterPlan plan = ReadClusterPlan(locked.snapshot(), pending);
    plan.order.is_zorder = ClusterSettings(settings.options, settings.files.max_bytes).order.is_zorder;  // As in Spark.
    CarryOut(locked, settings, std::move(plan), pending.time, result);
  }
  return result;
}

ServiceResult Cluster(LockedTable& locked, const WriteSettings& settings) {
  const ClusterSettings wanted(settings.options, settings.files.max_bytes);
  const std::string& index = settings.options.at(option::kIndex);
  CheckOrder(locked.snapshot(), wanted.order);
  CheckIndexFitsFiles(locked.snapshot(), index, *FindWriteIndex(index)(locked.snapshot(), settings.options));

  ServiceResult result = RunPendingClusterings(locked, settings);
  if (index == "consistent_bucket") ResizeBuckets(locked, settings, result);
  ClusterPlan plan = PlanClustering(locked.snapshot(), wanted, HasBuckets(locked.snapshot(), settings.options));
  if (!plan.groups.empty()) CarryOut(locked, settings, std::move(plan), "", result);
  return result;
}

void ClusterIfDue(LockedTable& table, const WriteSettings& settings) {
  const hudi::Snapshot& now = table.snapshot();
  const std::string_view write = CommitAction(now.config());
  if (now.timeline().CountSince(write, action::kReplaceCommit) >= settings.services.cluster_every.value_or(INT64_MAX))
    Cluster(table, settings);
}

}  // namespace lakedex
