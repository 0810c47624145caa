#include "table/hudi/services/erase.h"

#include <arrow/table.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "source/lineage.h"
#include "table/hudi/commit/transaction.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/indexes/fresh_buckets.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/services/archive.h"
#include "table/hudi/services/clean.h"
#include "table/hudi/services/cluster.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/services/metadata_rebuild.h"
#include "table/hudi/services/rewrite.h"
#include "table/hudi/services/savepoint.h"
#include "table/hudi/timeline/readable.h"

namespace lakedex::hudi {
namespace {

std::vector<FileSlice> SlicesWithTraces(const Snapshot& table) {
  const std::vector<FileSlice> all = table.AllSlices();
  const std::vector<uint8_t> has_traces = ParallelMap(all, [&](const FileSlice& slice) -> uint8_t {
    return !slice.logs.empty() || IsSpliced(pq::File(table.storage(), slice.base->path).key_values());
  });
  std::vector<FileSlice> slices;
  for (size_t i = 0; i < all.size(); ++i) {
    if (has_traces[i] != 0) slices.push_back(all[i]);
  }
  return slices;
}

/// The name of a partition holds the values of its rows.
std::optional<Change> RetireEmptyPartitions(LockedTable& locked) {
  const Snapshot& table = locked.snapshot();
  std::vector<FileSlice> retired;
  for (const std::string& partition : table.Partitions()) {
    const std::vector<FileSlice> slices = table.Slices(partition);
    const auto is_empty = [&](const FileSlice& slice) { return table.CountRows(slice) == 0; };
    if (!partition.empty() && std::ranges::all_of(slices, is_empty))
      std::ranges::copy(slices, std::back_inserter(retired));
  }
  if (retired.empty()) return std::nullopt;
  CommitIntent intent = {.action = action::kReplaceCommit, .commit = {"DELETE_PARTITION"}, .plan = OverwritePlanFile()};
  if (const WriteIndexTraits index = locked.OpenIndex()->traits(); index.buckets == Buckets::kHashRing)
    intent.buckets = FreshBuckets::For(table, index, retired);
  return Change{.transaction = NewTransaction(locked, std::move(intent)), .replaced = std::move(retired)};
}

/// Every data file on storage other than those of the newest slices: also what failed writes and retried tasks left.
std::vector<std::string> NeedlessFiles(const Snapshot& table) {
  std::vector<std::string> paths;
  for (const std::string& partition : table.Partitions()) {
    std::set<std::string> live;
    for (const FileSlice& slice : table.Slices(partition)) {
      for (const DataFile& file : FilesOf(slice)) live.insert(file.path);
    }
    for (const std::string& name : table.storage().ListNames(partition)) {
      if ((ParseFileName(name) || ParseChangeLogName(name)) && !live.contains(JoinPath(partition, name)))
        paths.push_back(JoinPath(partition, name));
    }
  }
  return paths;
}

/// Under `folder`, whose path is that of a partition or the start of one.
void DeleteRingsOfLostPartitions(Storage& table, const std::string& folder) {
  const std::string rings(ParentOf(HashRing::PathOf(folder, "")));
  const bool is_lost = !IsPartition(table, folder);
  for (const DirectoryEntry& entry : table.List(rings)) {
    if (entry.is_directory) DeleteRingsOfLostPartitions(table, JoinPath(folder, entry.name));
    if (is_lost) table.Delete(JoinPath(rings, entry.name));
  }
  if (is_lost && !folder.empty()) table.Delete(rings);
}

}  // namespace

void CheckCanErasePast(LockedTable& locked) {
  locked.AwaitRivals();
  const WriteSnapshot& table = locked.snapshot();
  table.ledger().CheckCanPurge();
  for (const Instant& pending : table.timeline().instants()) {
    const bool is_left = pending.action == action::kLogCompaction ||
                         (pending.action == action::kClustering && ResizesBuckets(table.timeline(), pending));
    if (!is_left) continue;
    Fail(ErrorKind::kConflict, "cannot purge {}: the {} {} is pending, and needs old files. Finish it with Spark.",
         table.location(), pending.action, pending.time);
  }
}

Erasure ErasePast(LockedTable& locked, const std::string& deleted_at) {
  const std::vector<Instant> commits = locked.snapshot().timeline().commits();
  if (commits.empty()) return {};
  Erasure erasure = {.savepoints = SavedTimes(locked.snapshot().timeline())};
  const std::string oldest = OldestReadable(locked.snapshot().timeline());
  erasure.commits_lost = std::ranges::count_if(commits, [&](const Instant& commit) {
    return commit.time != deleted_at &&
           (commit.time >= oldest || std::ranges::count(erasure.savepoints, commit.time) > 0);
  });
  if (locked.settings().services.dry_run) {
    erasure.files_deleted = std::ssize(NeedlessFiles(locked.snapshot()));
    for (const FileSlice& slice : SlicesWithTraces(locked.snapshot())) {
      ++erasure.files_rewritten;
      erasure.files_deleted += std::ssize(FilesOf(slice));
    }
    return erasure;
  }

  locked.StopYielding();  // What a rival did between two steps could keep old files alive.
  CompactGroups(locked, {});
  RunPendingClusterings(locked,
                        ClusterSettings(locked.settings().options, locked.settings().files.max_bytes).order.is_zorder);
  const std::vector<FileSlice> slices = SlicesWithTraces(locked.snapshot());
  if (!slices.empty())
    RunAndRefresh(locked, [&] { return PlanRewrites(locked, IntentToKeep(locked.snapshot()), RewritesOf(slices)); });
  erasure.files_rewritten = std::ssize(slices);
  RunAndRefresh(locked, [&] { return RetireEmptyPartitions(locked); });

  for (const std::string& time : erasure.savepoints) DeleteSavepoint(locked, time, /*dry_run=*/false);
  const std::vector<std::string> needless = NeedlessFiles(locked.snapshot());
  CleanAllButNewest(locked, needless);
  erasure.files_deleted = std::ssize(needless);

  // A commit that names no file is left to hold the schema and the checkpoints.
  RunAndRefresh(locked, [&] { return PlanRewrites(locked, IntentToKeep(locked.snapshot()), {}); });
  locked.snapshot().ledger().Prune(locked.snapshot().version(), {}, /*is_thorough=*/true);
  MetadataRebuild metadata(locked);
  ArchiveAllButNewest(locked);
  DeleteRingsOfLostPartitions(locked.snapshot().storage(), "");
  metadata.Finish();
  erasure.oldest_readable = locked.snapshot().timeline().commits().back().time;
  return erasure;
}

}  // namespace lakedex::hudi
