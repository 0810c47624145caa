#include "write/services/erase.h"

#include <arrow/table.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/lineage.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/timeline/readable.h"
#include "write/commit/checkpoints.h"
#include "write/commit/transaction.h"
#include "write/options/option_catalog.h"
#include "write/plan/fresh_buckets.h"
#include "write/services/archive.h"
#include "write/services/clean.h"
#include "write/services/cluster.h"
#include "write/services/cluster_plan.h"
#include "write/services/compact.h"
#include "write/services/metadata_rebuild.h"
#include "write/services/rollback.h"
#include "write/services/savepoint.h"

namespace lakedex {
namespace {

namespace action = hudi::action;

std::vector<FileSlice> SlicesWithTraces(const hudi::Snapshot& table) {
  const std::vector<FileSlice> all = table.AllSlices();
  const std::vector<uint8_t> has_traces = ParallelMap(all, [&](const FileSlice& slice) -> uint8_t {
    return !slice.logs.empty() || hudi::IsSpliced(pq::File(table.storage(), slice.base->path).key_values());
  });
  std::vector<FileSlice> slices;
  for (size_t i = 0; i < all.size(); ++i) {
    if (has_traces[i] != 0) slices.push_back(all[i]);
  }
  return slices;
}

/// One commit that encodes the rows of `slices`, of which there may be none, from scratch. They keep their times.
void Rewrite(LockedTable& locked, const WriteSettings& settings, const std::vector<FileSlice>& slices) {
  const hudi::Snapshot& table = locked.snapshot();
  hudi::CommitMetadata commit = {.operation = "UPSERT"};
  for (const auto& [name, checkpoint] : ActiveCheckpoints(table.timeline())) commit.extra[name] = checkpoint.value;
  CommitRewrite(table, settings, slices, CommitAction(table.config()), table.timeline().NextTime(), std::move(commit));
  locked.Refresh();
}

/// The name of a partition holds the values of its rows.
void RetireEmptyPartitions(LockedTable& locked, const WriteSettings& settings) {
  const hudi::Snapshot& table = locked.snapshot();
  hudi::CommitMetadata commit = {.operation = "DELETE_PARTITION", .schema = table.avro_schema()};
  std::vector<FileSlice> retired;
  for (const std::string& partition : table.Partitions()) {
    const std::vector<FileSlice> slices = table.Slices(partition);
    const auto is_empty = [&](const FileSlice& slice) {
      return pq::File(table.storage(), slice.base->path).rows() == 0;
    };
    if (partition.empty() || !std::ranges::all_of(slices, is_empty)) continue;
    for (const FileSlice& slice : slices) commit.replaced[partition].push_back(retired.emplace_back(slice).file_id);
  }
  if (retired.empty()) return;
  const std::string time = table.timeline().NextTime();
  Transaction transaction(table, settings.options, action::kReplaceCommit, time);
  transaction.Begin({}, OverwritePlanFile());
  if (const std::string& index = settings.options.at(option::kIndex); index == "consistent_bucket")
    FreshBuckets(table, index, retired).StoreRings(transaction, time);
  transaction.Commit(commit, {});
  locked.Refresh();
}

/// Every data file on storage other than those of the newest slices: also what failed writes and retried tasks left.
std::vector<std::string> NeedlessFiles(const hudi::Snapshot& table) {
  std::vector<std::string> paths;
  for (const std::string& partition : hudi::ListPartitions(table.storage())) {
    std::set<std::string> live;
    for (const FileSlice& slice : table.Slices(partition)) {
      for (const DataFile& file : hudi::FilesOf(slice)) live.insert(file.path);
    }
    for (const std::string& name : table.storage().ListNames(partition)) {
      if (hudi::ParseFileName(name) && !live.contains(JoinPath(partition, name)))
        paths.push_back(JoinPath(partition, name));
    }
  }
  return paths;
}

/// Under `folder`, whose path is that of a partition or the start of one.
void DeleteRingsOfLostPartitions(Storage& table, const std::string& folder) {
  const std::string rings(ParentOf(HashRing::PathOf(folder, "")));
  const bool is_lost = !hudi::IsPartition(table, folder);
  for (const DirectoryEntry& entry : table.List(rings)) {
    if (entry.is_directory) DeleteRingsOfLostPartitions(table, JoinPath(folder, entry.name));
    if (is_lost) table.Delete(JoinPath(rings, entry.name));
  }
  if (is_lost && !folder.empty()) table.Delete(rings);
}

}  // namespace

void CheckCanErasePast(const hudi::Snapshot& table) {
  CheckNothingIsRunning(table);
  for (const hudi::Instant& pending : table.timeline().instants()) {
    const bool is_left = pending.action == action::kLogCompaction ||
                         (pending.action == action::kClustering && ResizesBuckets(table.timeline(), pending));
    if (!is_left) continue;
    Fail(ErrorKind::kConflict, "cannot purge {}: the {} {} is pending, and needs old files. Finish it with Spark.",
         table.location(), pending.action, pending.time);
  }
}

Erasure ErasePast(LockedTable& locked, const WriteSettings& settings, const std::string& deleted_at) {
  const std::vector<hudi::Instant> commits = locked.snapshot().timeline().commits();
  if (commits.empty()) return {};
  Erasure erasure = {.savepoints = hudi::SavedTimes(locked.snapshot().timeline())};
  const std::string oldest = hudi::OldestReadable(locked.snapshot().timeline());
  erasure.commits_lost = std::ranges::count_if(commits, [&](const hudi::Instant& commit) {
    return commit.time != deleted_at &&
           (commit.time >= oldest || std::ranges::count(erasure.savepoints, commit.time) > 0);
  });
  if (settings.services.dry_run) {
    erasure.files_deleted = std::ssize(NeedlessFiles(locked.snapshot()));
    for (const FileSlice& slice : SlicesWithTraces(locked.snapshot())) {
      ++erasure.files_rewritten;
      erasure.files_deleted += std::ssize(hudi::FilesOf(slice));
    }
    return erasure;
  }

  WriteSettings fresh = settings;
  fresh.files.splice = false;
  CompactGroups(locked, fresh, {});
  RunPendingClusterings(locked, fresh);
  const std::vector<FileSlice> slices = SlicesWithTraces(locked.snapshot());
  if (!slices.empty()) Rewrite(locked, fresh, slices);
  erasure.files_rewritten = std::ssize(slices);
  RetireEmptyPartitions(locked, fresh);

  for (const std::string& time : erasure.savepoints) DeleteSavepoint(locked, time, /*dry_run=*/false);
  const std::vector<std::string> needless = NeedlessFiles(locked.snapshot());
  CleanAllButNewest(locked, fresh, needless);
  erasure.files_deleted = std::ssize(needless);

  // A commit that names no file is left to hold the schema and the checkpoints.
  Rewrite(locked, fresh, {});
  MetadataRebuild metadata(locked, settings.options);
  ArchiveAllButNewest(locked);
  DeleteRingsOfLostPartitions(locked.snapshot().storage(), "");
  metadata.Finish();
  erasure.oldest_readable = locked.snapshot().timeline().commits().back().time;
  return erasure;
}

}  // namespace lakedex
