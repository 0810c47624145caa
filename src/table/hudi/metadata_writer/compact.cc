#include "table/hudi/metadata_writer/compact.h"

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "table/hudi/files/slice_blocks.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/index_records.h"
#include "table/hudi/metadata/record_shard.h"
#include "table/hudi/metadata_writer/instants.h"
#include "table/hudi/metadata_writer/record_files.h"
#include "table/hudi/plans/plans.h"

namespace lakedex::hudi::metadata {
namespace {

/// Hudi's default.
constexpr int64_t kFewestCommits = 10;

int64_t CommitsSinceCompaction(const Timeline& timeline) {
  const Instant* compaction = timeline.LastCompleted(action::kCommit);
  return std::ranges::count_if(timeline.commits(), [&](const Instant& commit) {
    return !IsInitialInstant(commit.time) && (compaction == nullptr || commit.completed_at > compaction->completed_at);
  });
}

/// A few small logs slow a lookup down far less than rewriting a large index slows the commit, so that waits longer.
int64_t CommitsToWait(std::span<const FileSlice> slices) {
  constexpr int64_t kBytesPerCommit = 2 << 20;
  constexpr int64_t kMostCommits = 100;
  int64_t bytes = 0;
  int64_t largest_bytes = 0;
  for (const FileSlice& slice : slices) {
    bytes += SizeOf(slice);
    largest_bytes += std::ranges::max(FilesOf(slice), {}, &DataFile::size_bytes).size_bytes;
  }
  if (bytes > 2 * largest_bytes) return kFewestCommits;
  return std::clamp(bytes / kBytesPerCommit, kFewestCommits, kMostCommits);
}

/// Empty if it must wait. Version 6 has no completion times, so Spark takes every data instant before a compaction to
/// be in it.
std::string CompactionTime(const MetadataTable& table, std::string_view running_instant) {
  if (!table.timeline().is_version_6()) return NextTime(table.data(), table.timeline(), running_instant);
  const Instant& last = table.timeline().commits().back();
  const bool is_due = last.action == action::kDeltaCommit && (running_instant.empty() || last.time < running_instant) &&
                      std::ranges::none_of(table.data().timeline().instants(), [&](const Instant& instant) {
                        return !instant.is_completed() && instant.time <= last.time;
                      });
  return is_due ? last.time + "001" : "";
}

std::vector<FileChange> MergeLayers(const TaskContext& context, const std::vector<Target>& targets) {
  const MetadataTable table(SnapshotOf(context));
  return ParallelMap(targets, [&](const Target& target) {
    const std::vector<Layer> layers = table.OpenLayers(*target.slice);
    return WriteBaseFile(table.storage(), target, [&](RecordFile& file) {
      if (target.partition == kFilesPartition) return file.AddLists(MergeFileLists(layers));
      if (target.partition != kRecordIndexPartition)
        return ScanRecords(layers, [&](std::string_view key, std::string_view value) { file.Add(key, value); });
      std::vector<KeyPlace> places;
      ScanShard(layers, places, [&](std::string_view key, int32_t place) { file.AddEntry(key, places, place); });
    });
  });
}

constexpr Job kMergeLayers = {"compact the metadata table", MergeLayers};

/// The slices that were just compacted stay until the next time, for the readers that have them open.
void Clean(Storage& folder, std::span<const FileGroup> groups) {
  std::vector<std::string> paths;
  for (const FileGroup& group : groups) {
    for (const FileSlice& slice : std::span(group.slices).first(group.slices.size() - 1)) {
      for (const DataFile& file : FilesOf(slice)) folder.Delete(paths.emplace_back(file.path));
    }
  }
  folder.Sync(paths);
}

/// Unless it is `forced`, a large index may wait longer.
bool Compact(const WriteSnapshot& data, const MetadataTable& table, std::string_view running_instant, bool forced) {
  const std::set<std::string> partitions = MetadataPartitions(table.data());
  std::vector<FileGroup> groups;
  for (const std::string& partition : partitions) {
    std::ranges::move(table.ListGroups(partition), std::back_inserter(groups));
  }
  // Every log must go in: Spark archives the instants before a compaction, and then ignores their logs.
  std::vector<FileSlice> slices;
  for (const FileGroup& group : groups) {
    if (!group.slices.back().logs.empty()) slices.push_back(group.slices.back());
  }
  if (slices.empty() || (!forced && CommitsSinceCompaction(table.timeline()) < CommitsToWait(slices))) return false;

  for (const std::string& partition : partitions)
    table.Groups(partition);  // Or a lost log would go unnoticed for good.
  const std::string time = CompactionTime(table, running_instant);
  if (time.empty()) return false;
  std::vector<Target> targets;
  for (const FileSlice& slice : slices) targets.push_back({slice.partition, slice.file_id, time, slice});
  const auto tasks =
      CutIntoTasks(data.resources(), targets, [](const Target& target) { return Cost{SizeOf(*target.slice)}; });
  Commit(table.data(), table.timeline(), {time, action::kCompaction, "COMPACT", CompactionPlanFile(slices)},
         [&] { return Flatten(kMergeLayers.Run(TaskContext(data), tasks)); });
  Clean(table.storage(), groups);
  return true;
}

/// All but those of the list of files, which holds no value of a row.
std::vector<FileGroup> GroupsOfIndexes(const MetadataTable& table) {
  std::vector<FileGroup> groups;
  for (const std::string& partition : MetadataPartitions(table.data())) {
    if (partition != kFilesPartition) std::ranges::move(table.ListGroups(partition), std::back_inserter(groups));
  }
  return groups;
}

bool DeletesKeys(const MetadataTable& table, const FileSlice& slice, const std::string& until) {
  if (slice.logs.empty() || slice.logs[0].instant > until) return false;
  const auto counts = [&](std::string_view instant) { return instant <= until && table.Accepts(instant); };
  return std::ranges::count(ReadSliceBlocks(table.storage(), table.timeline(), slice, counts), BlockType::kDelete,
                            &LogBlock::type) > 0;
}

}  // namespace

bool CompactIfDue(const WriteSnapshot& data, const MetadataTable& table, std::string_view running_instant) {
  const std::optional<int64_t> every = data.metadata_settings().compact_every;
  return CommitsSinceCompaction(table.timeline()) >= every.value_or(kFewestCommits) &&
         Compact(data, table, running_instant, /*forced=*/every.has_value());
}

bool ForgetDeletedKeys(const WriteSnapshot& data, const std::string& time) {
  if (RecordIndexName(data).empty()) return false;
  const MetadataTable table(data);
  bool is_in_newest = false;
  bool is_in_older = false;
  for (const FileGroup& group : table.ListGroups(kRecordIndexPartition)) {
    for (const FileSlice& slice : group.slices)
      (&slice == &group.slices.back() ? is_in_newest : is_in_older) |= DeletesKeys(table, slice, time);
  }
  if (!is_in_newest && !is_in_older) return false;
  if (is_in_newest) Compact(data, table, "", /*forced=*/true);
  Clean(table.storage(), GroupsOfIndexes(MetadataTable(data)));
  return true;
}

bool ForgetDeletedFiles(const WriteSnapshot& data) {
  if (SparkIndexes(data).empty()) return false;
  const MetadataTable table(data);
  Compact(data, table, "", /*forced=*/true);
  Clean(table.storage(), GroupsOfIndexes(MetadataTable(data)));
  return true;
}

void AddCompactionJobs(Jobs& jobs) { kMergeLayers.AddTo(jobs); }

}  // namespace lakedex::hudi::metadata
