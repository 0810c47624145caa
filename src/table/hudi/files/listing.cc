#include "table/hudi/files/listing.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "storage/locations.h"
#include "table/hudi/layout/file_names.h"

namespace lakedex::hudi {
namespace {

struct ListedFile {
  FileName name;
  DataFile file;
};

std::vector<std::string> PartitionsIn(const Storage& table, const std::string& folder) {
  // A folder with a timeline of its own is another table.
  if (IsPartition(table, folder))
    return folder.empty() || !table.Exists(JoinPath(folder, kMetaFolder)) ||
                   !TableConfig::IsStored(*table.Child(folder))
               ? std::vector{folder}
               : std::vector<std::string>();
  const std::vector<DirectoryEntry> entries = table.List(folder);
  if (!folder.empty() && std::ranges::count(entries, kMetaFolder, &DirectoryEntry::name) > 0) return {};
  std::vector<std::vector<std::string>> below(entries.size());
  ForEachRequest(table, entries.size(), [&](size_t i) {
    if (entries[i].is_directory && entries[i].name != kMetaFolder && entries[i].name != kLakedexFolder)
      below[i] = PartitionsIn(table, JoinPath(folder, entries[i].name));
  });
  return Flatten(std::move(below));
}

/// A retried Spark task leaves a second file for the same instant; the commit names the real one.
bool IsNamedByItsCommit(const Timeline& timeline, const DataFile& file) {
  const Instant* commit = timeline.FindCommit(file.instant);
  if (commit == nullptr) return false;
  const std::vector<FileChange> stats = timeline.ReadCommit(*commit).stats;
  return std::ranges::find(stats, file.path, &FileChange::path) != stats.end();
}

/// Version 6 names a log after its slice, which may be that of a pending compaction; only the log's blocks say whether
/// they count. Ours also name their writer, so one that is being written need not be opened.
bool IsListedInVersion6(const Timeline& timeline, const FileName& log,
                        const std::function<bool(const std::string&)>& visible) {
  const Instant* slice = timeline.Find(log.instant);
  if (!visible(log.instant) && (slice == nullptr || slice->action != action::kCompaction)) return false;
  if (log.writer.empty() || visible(log.writer)) return true;
  const Instant* writer = timeline.Find(log.writer);
  return writer != nullptr ? writer->action == action::kRollback : log.writer < timeline.instants().back().time;
}

/// `files` has the base files first, and each kind in merge order.
FileGroup BuildGroup(const Timeline& timeline, const std::string& partition, const std::vector<ListedFile>& files) {
  FileGroup group = {.partition = partition, .file_id = files[0].name.file_id};
  std::vector<FileSlice>& slices = group.slices;
  for (const auto& [name, file] : files) {
    const FileSlice fresh = {.partition = partition, .file_id = name.file_id, .instant = name.instant};
    if (!name.is_log) {
      const bool is_retry = !slices.empty() && slices.back().instant == name.instant;
      if (!is_retry) slices.push_back(fresh);
      if (!is_retry || IsNamedByItsCommit(timeline, file)) slices.back().base = file;
      continue;
    }
    if (timeline.is_version_6()) {
      const bool is_planned = timeline.Find(name.instant) != nullptr && !timeline.Find(name.instant)->is_completed();
      auto after = std::ranges::upper_bound(slices, name.instant, {}, &FileSlice::instant);
      if (after == slices.begin() || (!is_planned && (after - 1)->instant != name.instant))
        after = slices.insert(after, fresh) + 1;
      (after - 1)->logs.push_back(file);
      continue;
    }
    // A log belongs to the newest slice that existed when its commit completed, which may be after a compaction began.
    const bool is_newest = slices.empty() || slices.back().instant <= name.instant;
    auto after = is_newest
                     ? slices.end()
                     : std::ranges::upper_bound(slices, timeline.CompletionOf(name.instant), {}, &FileSlice::instant);
    if (after == slices.begin()) after = slices.insert(after, fresh) + 1;
    (after - 1)->logs.push_back(file);
  }
  return group;
}

}  // namespace

bool IsPartition(const Storage& table, std::string_view folder) {
  const std::string marker = JoinPath(folder, kPartitionMarker);
  return table.Exists(marker) || table.Exists(marker + ".parquet") || table.Exists(marker + ".orc");
}

std::vector<std::string> ListPartitions(const Storage& table) {
  std::vector<std::string> partitions = PartitionsIn(table, "");
  std::ranges::sort(partitions);
  return partitions;
}

std::vector<FileGroup> ListFileGroups(const Storage& table, const Timeline& timeline, const std::string& partition,
                                      const std::function<bool(const std::string&)>& visible) {
  std::map<std::string, std::vector<ListedFile>> by_id;
  for (const DirectoryEntry& entry : table.List(partition)) {
    const std::optional<FileName> name = ParseFileName(entry.name);
    if (!name || entry.is_directory) continue;
    const bool is_slice_log = name->is_log && timeline.is_version_6();
    if (is_slice_log ? !IsListedInVersion6(timeline, *name, visible) : !visible(name->instant)) continue;
    by_id[name->file_id].push_back({*name, {JoinPath(partition, entry.name), name->instant, entry.size_bytes}});
  }
  std::vector<FileGroup> groups;
  for (auto& [id, files] : by_id) {
    std::ranges::sort(files, {}, [](const ListedFile& file) {
      return std::tie(file.name.is_log, file.name.instant, file.name.log_version, file.name.token);
    });
    groups.push_back(BuildGroup(timeline, partition, files));
  }
  return groups;
}

std::multimap<std::string, DataFile> ListChangeLogs(const Storage& table, const std::string& partition) {
  std::multimap<std::string, DataFile> logs;
  for (const DirectoryEntry& entry : table.List(partition)) {
    if (const std::optional<FileName> name = ParseChangeLogName(entry.name))
      logs.emplace(name->file_id, DataFile{JoinPath(partition, entry.name), name->instant, entry.size_bytes});
  }
  return logs;
}

bool IsPresentOrSuperseded(const std::vector<FileGroup>& groups, const std::string& file_id, const std::string& instant,
                           const FileChange& stat) {
  const auto group = std::ranges::lower_bound(groups, file_id, {}, &FileGroup::file_id);
  if (group == groups.end() || group->file_id != file_id) return false;
  const FileSlice& slice = group->slices.back();
  if (slice.base && (slice.instant > instant || slice.base->path == stat.path)) return true;
  const auto log = std::ranges::find(slice.logs, stat.path, &DataFile::path);
  return log != slice.logs.end() && log->size_bytes >= stat.size_bytes;
}

}  // namespace lakedex::hudi
