#include "write/metadata/upkeep.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_index.h"
#include "write/metadata/build.h"
#include "write/metadata/compact.h"
#include "write/metadata/index_changes.h"
#include "write/metadata/instants.h"
#include "write/metadata/record_files.h"
#include "write/services/rollback.h"

namespace lakedex::metadata {
namespace {

std::vector<hudi::WriteStat> WriteListChanges(const hudi::MetadataTable& table, const std::string& instant,
                                              const hudi::FileLists& lists) {
  const std::vector<FileGroup> groups = table.ListGroups(hudi::kFilesPartition);
  if (groups.empty()) {
    Fail(ErrorKind::kCorrupt, "{} is empty. {}", table.storage().Locate(hudi::kFilesPartition), hudi::kRepairAdvice);
  }
  std::map<size_t, hudi::FileLists> by_shard;
  for (const auto& record : lists) by_shard[hudi::ShardOf(record.first, groups.size())].insert(record);
  const hudi::LogNamer names(table.timeline(), instant);
  std::vector<hudi::WriteStat> stats;
  for (const auto& shard : by_shard) {
    const FileSlice& slice = groups[shard.first].slices.back();
    const Target target = {slice.partition, slice.file_id, instant, slice};
    stats.push_back(WriteLog(table.storage(), target.LogPath(names), target, std::ssize(shard.second),
                             [&](RecordFile& file) { file.AddLists(shard.second); }));
  }
  return stats;
}

/// Brings the metadata table into the shape that `options` ask for, and adds the deltacommit for `instant`.
std::string Record(const hudi::Snapshot& before, const Options& options, const std::string& instant,
                   const hudi::FileLists& lists, const hudi::CommitMetadata& commit, KeyChanges changes) {
  const Wishes wishes(before, options);
  int64_t added = 0;
  for (const auto& [partition, count] : changes.AddedByPartition()) added += count;
  const hudi::TableConfig config = wishes.builds ? Build(before, wishes, added) : KeepOnly(before, wishes.kept);
  if (!wishes.builds && wishes.kept.empty()) return "";
  std::optional<hudi::Snapshot> reshaped;
  if (config.properties() != before.config().properties()) reshaped.emplace(before.shared_storage(), config);
  const hudi::Snapshot& data = reshaped ? *reshaped : before;

  std::optional<hudi::MetadataTable> table(data);
  if (DiscardUnfinished(*table)) table.emplace(data);
  // Compacting first makes this commit complete after it, so the data table's next instant cannot share its time.
  if (CompactIfDue(*table, wishes, instant)) table.emplace(data);
  return Commit(data, table->timeline(), {.time = instant}, [&] {
    std::vector<hudi::WriteStat> stats = WriteListChanges(*table, instant, lists);
    if (wishes.record_index.empty()) return stats;
    std::ranges::move(WriteIndexChanges(*table, wishes, instant, commit, std::move(changes)),
                      std::back_inserter(stats));
    return stats;
  });
}

/// Version 6 builds and compacts the metadata table at times that start with that of the last data instant taken in.
bool IsInBaseFiles(const hudi::MetadataTable& table, const std::string& instant) {
  const hudi::Instant* data = table.data().timeline().Find(instant);
  if (data != nullptr && (data->action == hudi::action::kCompaction || data->action == hudi::action::kClustering))
    return false;
  return std::ranges::any_of(table.timeline().commits(), [&](const hudi::Instant& own) {
    return own.time > instant && (own.action == hudi::action::kCommit || hudi::IsInitialInstant(own.time));
  });
}

}  // namespace

void CheckUpkeep(const hudi::Snapshot& table, const Options& options) {
  const Wishes wishes(table, options);
  // A service that Spark is running has unfinished work in the metadata table, and would list again what we drop.
  if (wishes.builds || !hudi::MetadataPartitions(table).empty()) CheckNothingIsRunning(table);
}

bool KeepsRecordIndex(const hudi::Snapshot& table, const Options& options) {
  return !Wishes(table, options).record_index.empty();
}

std::string RecordCommit(const hudi::Snapshot& table, const Options& options, const std::string& instant,
                         const hudi::CommitMetadata& commit, KeyChanges changes) {
  hudi::FileLists lists;
  for (const hudi::WriteStat& stat : commit.stats) hudi::AddToFileLists(lists, stat.path, stat.size_bytes);
  return Record(table, options, instant, lists, commit, std::move(changes));
}

std::string RecordClean(const hudi::Snapshot& table, const Options& options, const std::string& instant,
                        std::span<const std::string> deleted, std::span<const std::string> partitions) {
  hudi::FileLists lists;
  for (const std::string& path : deleted) hudi::AddToFileLists(lists, path, std::nullopt);
  for (const std::string& partition : partitions) lists[std::string(hudi::kAllPartitionsKey)][partition] = std::nullopt;
  return Record(table, options, instant, lists, {}, {});
}

void RollBack(const hudi::Snapshot& table, const std::string& instant) {
  if (hudi::MetadataPartitions(table).empty()) return;
  if (table.config().is_version_6()) {
    const hudi::MetadataTable own(table);
    IsInBaseFiles(own, instant) ? void(KeepOnly(table, {})) : void(DiscardUnfinished(own, instant));
    return;
  }
  DiscardUnfinished(hudi::MetadataTable(table), instant);
  // A commit that had completed may have been compacted or built into a base file, where it cannot be undone.
  for (const auto& [path, size] : hudi::ListedFiles(hudi::MetadataTable(table))) {
    const auto name = hudi::ParseFileName(NameOf(path));
    if (name && name->instant == instant) {
      KeepOnly(table, {});
      return;
    }
  }
}

}  // namespace lakedex::metadata
