#include "table/hudi/metadata_writer/upkeep.h"

#include <algorithm>
#include <optional>

#include "base/java_hash.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata_writer/build.h"
#include "table/hudi/metadata_writer/compact.h"
#include "table/hudi/metadata_writer/index_changes.h"
#include "table/hudi/metadata_writer/instants.h"
#include "table/hudi/metadata_writer/record_files.h"
#include "table/hudi/metadata_writer/spark_indexes.h"
#include "table/hudi/timeline/write_details.h"

namespace lakedex::hudi::metadata {
namespace {

std::vector<FileChange> WriteListChanges(const MetadataTable& table, const std::string& instant,
                                         const FileLists& lists) {
  const std::vector<FileGroup> groups = table.ListGroups(kFilesPartition);
  if (groups.empty()) {
    Fail(ErrorKind::kCorrupt, "{} is empty. {}", table.storage().Locate(kFilesPartition), kRepairAdvice);
  }
  std::map<size_t, FileLists> by_shard;
  for (const auto& record : lists) by_shard[ShardOf(record.first, groups.size())].insert(record);
  const LogNamer names(table.timeline(), instant);
  std::vector<FileChange> stats;
  for (const auto& shard : by_shard) {
    const FileSlice& slice = groups[shard.first].slices.back();
    const Target target = {slice.partition, slice.file_id, instant, slice};
    stats.push_back(WriteLog(table.storage(), target.LogPath(names), target, std::ssize(shard.second),
                             [&](RecordFile& file) { file.AddLists(shard.second); }));
  }
  return stats;
}

std::vector<FileChange> WriteSparkIndexes(const MetadataTable& table, const MetadataSettings& wanted,
                                          const std::string& instant, const FileEvents& events) {
  std::map<std::string, IndexEdit> edits;
  for (const IndexDefinition& index : wanted.indexes) {
    std::vector<Target> shards;
    for (const FileGroup& group : table.ListGroups(index.name))
      shards.push_back({index.name, group.file_id, instant, group.slices.back()});
    if (shards.empty()) Fail(ErrorKind::kCorrupt, "{} is empty. {}", table.storage().Locate(index.name), kRepairAdvice);
    edits.try_emplace(index.name, index, std::move(shards));
  }
  EditIndexes(table.data(), wanted, &table, events, edits);
  const LogNamer names(table.timeline(), instant);
  return Flatten(ParallelMap(wanted.indexes, [&](const IndexDefinition& index) {
    return std::move(edits.at(index.name)).Write(table.storage(), names);
  }));
}

/// Brings the metadata table into the shape that the settings ask for, and adds the deltacommit for `instant`.
Recorded Record(const WriteSnapshot& before, const std::string& instant, const FileLists& lists,
                const std::function<FileEvents()>& events, KeyChanges changes, bool takes_doubled_keys) {
  const MetadataSettings& wanted = before.metadata_settings();
  int64_t added = 0;
  for (const auto& [partition, count] : changes.AddedByPartition()) added += count;
  const TableConfig config = wanted.builds ? Build(before, wanted, added) : KeepOnly(before, wanted.kept);
  if (!wanted.builds && wanted.kept.empty()) return {};
  const auto reshaped = config.properties() != before.config().properties() ? before.With(config) : nullptr;
  const WriteSnapshot& data = reshaped ? *reshaped : before;

  std::optional<MetadataTable> table(data);
  if (DiscardUnfinished(*table)) table.emplace(data);
  // Compacting first makes this commit complete after it, so the data table's next instant cannot share its time.
  if (CompactIfDue(data, *table, instant)) table.emplace(data);
  Recorded recorded;
  recorded.completed_at = Commit(data, table->timeline(), {.time = instant}, [&] {
    const OverlapScope overlap(data.storage().is_remote());
    std::vector<FileChange> stats;
    const auto write_lists = [&] {
      if (!wanted.indexes.empty()) stats = WriteSparkIndexes(*table, wanted, instant, events());
      std::ranges::move(WriteListChanges(*table, instant, lists), std::back_inserter(stats));
    };
    if (wanted.record_index.empty()) {
      write_lists();
      return stats;
    }
    std::optional<BackgroundTask> listing;
    IsOverlapping() ? void(listing.emplace(write_lists)) : write_lists();
    std::vector<FileChange> shards = WriteIndexChanges(data, *table, instant, std::move(changes), takes_doubled_keys);
    if (listing) listing->Wait();
    for (FileChange& shard : shards) added -= stats.emplace_back(std::move(shard)).rows;
    recorded.has_repeated_key = added > 0;
    return stats;
  });
  return recorded;
}

/// Version 6 builds and compacts the metadata table at times that start with that of the last data instant taken in.
bool IsInBaseFiles(const MetadataTable& table, const std::string& instant) {
  const Instant* data = table.data().timeline().Find(instant);
  if (data != nullptr && (data->action == action::kCompaction || data->action == action::kClustering)) return false;
  return std::ranges::any_of(table.timeline().commits(), [&](const Instant& own) {
    return own.time > instant && (own.action == action::kCommit || IsInitialInstant(own.time));
  });
}

}  // namespace

Recorded RecordCommit(const WriteSnapshot& table, const std::string& instant, const CommitMetadata& commit,
                      KeyChanges changes) {
  FileLists lists;
  for (const FileChange& stat : commit.stats) {
    AddToFileLists(lists, stat.path, stat.size_bytes);
    if (!table.config().IsOn(property::kChangeLogs)) continue;
    if (const WriteDetails details = WriteDetails::Of(stat); !details.change_log.empty())
      AddToFileLists(lists, details.change_log, details.change_log_bytes);
  }
  const auto events = [&] { return FileEvents::OfCommit(table, instant, commit); };
  return Record(table, instant, lists, events, std::move(changes),
                /*takes_doubled_keys=*/commit.operation == "CLUSTER");
}

Recorded RecordClean(const WriteSnapshot& table, const std::string& instant, std::span<const std::string> deleted,
                     std::span<const std::string> partitions) {
  FileLists lists;
  for (const std::string& path : deleted) AddToFileLists(lists, path, std::nullopt);
  for (const std::string& partition : partitions) lists[std::string(kAllPartitionsKey)][partition] = std::nullopt;
  const auto events = [&] {
    return FileEvents{
        .schema = WithMetaColumns(*table.schema()), .instant = instant, .deleted = {deleted.begin(), deleted.end()}};
  };
  return Record(table, instant, lists, events, {}, /*takes_doubled_keys=*/false);
}

void RollBack(const Snapshot& table, const std::string& instant) {
  if (MetadataPartitions(table).empty()) return;
  if (table.config().is_version_6()) {
    const MetadataTable own(table);
    IsInBaseFiles(own, instant) ? void(KeepOnly(table, {})) : void(DiscardUnfinished(own, instant));
    return;
  }
  DiscardUnfinished(MetadataTable(table), instant);
  // A commit that had completed may have been compacted or built into a base file, where it cannot be undone.
  for (const auto& [path, size] : ListedFiles(MetadataTable(table))) {
    const auto name = ParseFileName(NameOf(path));
    if (name && name->instant == instant) {
      KeepOnly(table, {});
      return;
    }
  }
}

}  // namespace lakedex::hudi::metadata
