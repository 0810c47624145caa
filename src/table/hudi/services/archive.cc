#include "table/hudi/services/archive.h"

#include <algorithm>
#include <mutex>

#include "base/key_table.h"
#include "base/parallel.h"
#include "format/parquet/column_access.h"
#include "table/hudi/commit/rollback.h"
#include "table/hudi/indexes/hash_ring.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata_writer/instants.h"
#include "table/hudi/services/archive_choice.h"
#include "table/hudi/services/archive_writer.h"
#include "table/hudi/services/clean.h"
#include "table/hudi/services/keep_inventory.h"
#include "table/hudi/timeline/readable.h"
#include "table/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {
namespace {

/// An instant without its completed file would be rolled back, and a gap would hide a commit's files. So the earlier
/// states go first, and then the completed ones from the oldest on.
void RemoveFromTimeline(Storage& table, const std::vector<Instant>& instants) {
  std::vector<std::string> paths;
  for (const Instant& instant : instants) paths.insert(paths.end(), instant.paths.begin(), instant.paths.end() - 1);
  ParallelWait(paths.size(), [&](size_t i) { table.Delete(paths[i]); });
  table.Sync(paths);
  paths.clear();
  for (const Instant& instant : instants) {
    table.Delete(paths.emplace_back(instant.paths.back()));
    if (instant.is_write()) table.Sync(std::exchange(paths, {}));  // A power cut need not keep deletions in order.
  }
  table.Sync(paths);
}

/// The instants that a stored file has in its name, or a row of any version as the time of its last change.
std::set<std::string> InstantsInUse(const Snapshot& table) {
  std::set<std::string> times;
  std::vector<std::string> oldest_bases;  // A later version has no time that neither this one nor a file's name has.
  for (const std::string& partition : table.Partitions()) {
    for (const FileGroup& group : table.StoredGroups(partition)) {
      if (group.slices[0].base && table.config().has_meta_fields()) oldest_bases.push_back(group.slices[0].base->path);
      for (const FileSlice& slice : group.slices) {
        for (const DataFile& file : FilesOf(slice)) times.insert(file.instant);
      }
    }
  }
  std::mutex mutex;
  ParallelFor(oldest_bases.size(), [&](size_t i) {
    const pq::File file(table.storage(), oldest_bases[i]);
    std::set<std::string> in_file;
    for (const pq::RowGroup& group : file.row_groups()) {
      pq::VisitStrings(file, group, kMetaColumns[kCommitTimeColumn],
                       [&](int64_t, std::span<const std::string_view> values) {
                         KeyTable distinct;
                         for (const std::string_view value : values) distinct.Add(value);
                         for (const std::string_view value : distinct.keys()) in_file.emplace(value);
                       });
    }
    const std::scoped_lock lock(mutex);
    times.merge(in_file);
  });
  return times;
}

void Trim(ArchiveWriter& archive, const ServiceSettings& policy) {
  const int64_t commits_per_file = policy.max_active_commits - policy.min_active_commits + 1;
  policy.archived_commits < 0 ? archive.Merge() : archive.Thin(policy.archived_commits / commits_per_file);
}

/// Hudi takes a ring without a mark for a failure once its instant has left the timeline.
void MarkRings(const Snapshot& table, const Instant& commit) {
  if (commit.action != action::kReplaceCommit) return;
  for (const auto& [partition, ids] : table.timeline().ReadCommit(commit).replaced) {
    const HashRing ring = {partition, commit.time};
    if (table.storage().Exists(ring.path())) table.storage().PutIfAbsent(ring.commit_marker_path(), "");
  }
}

/// Keeps what would be lost once the timeline starts at `start`.
void PrepareToStartAt(const Snapshot& table, const std::string& start) {
  const Timeline& timeline = table.timeline();
  TimelineNotes notes = TimelineNotes::Load(table.storage());
  for (const std::string& failed : RolledBackWrites(table)) {
    if (failed >= start) continue;
    DeleteLateFiles(table, failed);
    notes.rolled_back.insert(failed);
  }
  for (const Instant& commit : timeline.commits()) {
    if (commit.time < start) MarkRings(table, commit);
  }

  if (notes.archived_before < timeline.commits().front().time) notes.archived_from = timeline.commits().front().time;
  notes.archived_before = start;
  notes.Store(table.storage());
  StoreOldestInventory(table, start);
}

/// Nothing needs an instant that names no file, once the data table has archived past it. The others stay, gaps and
/// all, so that no file depends on where the timeline starts.
void ArchiveMetadataTable(const Snapshot& data, const ServiceSettings& policy) {
  if (MetadataPartitions(data).empty() || data.timeline().commits().empty()) return;
  const MetadataTable table(data);
  const auto files = metadata::FilesByInstant(table.storage());
  const Instant* compaction = table.timeline().LastCompleted(action::kCommit);
  std::vector<Instant> instants;
  for (const Instant& instant : table.timeline().instants()) {
    if (compaction == nullptr || instant.time >= std::min(compaction->time, data.timeline().commits()[0].time)) break;
    const bool is_archivable = instant.is_write() || ArchiveFieldOf(instant.action) != nullptr;
    if (is_archivable && instant.is_completed() && !IsInitialInstant(instant.time) && !files.contains(instant.time))
      instants.push_back(instant);
  }
  if (instants.empty()) return;
  ArchiveWriter archive(table.storage(), data.config());
  archive.Add(table.timeline(), instants);
  Trim(archive, policy);
  if (archive.has_many_thinned()) archive.Prune({});
  archive.Commit();
  RemoveFromTimeline(table.storage(), instants);
}

/// Hudi leaves restores and indexings on the timeline.
std::vector<Instant> ArchivableBefore(const Timeline& timeline, const std::string& start) {
  std::vector<Instant> instants;
  std::ranges::copy_if(timeline.instants(), std::back_inserter(instants), [&](const Instant& instant) {
    return instant.time < start && instant.is_completed() && ArchiveFieldOf(instant.action) != nullptr;
  });
  return instants;
}

ServiceResult ArchiveSurplus(LockedTable& locked, bool at_once) {
  const ServiceSettings& policy = locked.settings().services;
  std::span<const Instant> commits = SurplusCommits(locked.snapshot(), policy, at_once);
  if (!commits.empty() && policy.clean && !policy.dry_run && CleanAfter(locked, commits))
    commits = SurplusCommits(locked.snapshot(), policy, /*at_once=*/true);
  const Snapshot& table = locked.snapshot();
  const auto fetched = commits.empty() ? nullptr : table.timeline().PrefetchCommits(table.timeline().instants());
  if (!commits.empty()) commits = DispensableCommits(table, commits);
  if (commits.empty()) return {};

  const std::string start = table.timeline().commits()[commits.size()].time;
  const std::vector<Instant> instants = ArchivableBefore(table.timeline(), start);
  ServiceResult result;
  for (const Instant& instant : instants) result.instants.push_back(instant.time);
  if (policy.dry_run) return result;

  ArchiveWriter archive(table.storage(), table.config());
  archive.Add(table.timeline(), instants);
  Trim(archive, policy);
  // A savepoint keeps versions with gaps between them.
  if (archive.has_many_thinned() && SavedTimes(table.timeline()).empty()) archive.Prune(InstantsInUse(table));
  PrepareToStartAt(table, start);
  archive.Commit();
  RemoveFromTimeline(table.storage(), instants);
  locked.Refresh();
  ArchiveMetadataTable(locked.snapshot(), policy);
  return result;
}

}  // namespace

ServiceResult Archive(LockedTable& table) {
  CheckKnowsRetention(table);
  return ArchiveSurplus(table, /*at_once=*/true);
}

void ArchiveIfDue(LockedTable& table) {
  const ServiceSettings& policy = table.settings().services;
  if (!policy.archive) return;
  // A long timeline slows every call, so the write that makes it so warns.
  if (std::ssize(table.snapshot().timeline().commits()) > policy.max_active_commits) CheckKnowsRetention(table);
  ArchiveSurplus(table, /*at_once=*/false);
}

void ArchiveAllButNewest(LockedTable& locked) {
  const Snapshot& table = locked.snapshot();
  const std::string start = table.timeline().commits().back().time;
  PrepareToStartAt(table, start);
  ArchiveWriter archive(table.storage(), table.config());
  if (!table.config().is_version_6()) archive.Add(table.timeline(), ArchivableBefore(table.timeline(), start));
  archive.ThinAll();
  archive.Commit(/*leaves_nothing=*/true);
  if (!table.config().is_version_6()) table.storage().DeleteTree(".hoodie/archived");  // From before an upgrade.
  std::vector<Instant> instants = table.timeline().instants();
  std::erase_if(instants, [&](const Instant& instant) { return instant.time == start; });
  RemoveFromTimeline(table.storage(), instants);
  locked.Refresh();
}

}  // namespace lakedex::hudi
