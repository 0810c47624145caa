#include "table/hudi/metadata_writer/instants.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "storage/prefetch.h"
#include "table/hudi/files/written_files.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/record_schema.h"

namespace lakedex::hudi::metadata {

namespace {

/// In version 6, the logs that are written while a compaction is pending would be lost without it.
void CheckNoLogsFollow(const MetadataTable& table, const std::string& time) {
  const Instant* own = table.timeline().Find(time);
  if (!table.timeline().is_version_6() || own == nullptr || own->action != action::kCompaction) return;
  for (const auto& [instant, path] : FilesByInstant(table.storage())) {
    if (instant != time || !NameOf(path).starts_with('.')) continue;
    Fail(ErrorKind::kConflict,
         "cannot write to {}: the compaction {} of its metadata table is unfinished. Finish it "
         "with Spark, or set hoodie.metadata.enable=false to drop the metadata table.",
         table.data().location(), time);
  }
}

}  // namespace

std::string NextTime(const Snapshot& data, const Timeline& own, std::string_view also_after) {
  for (const Instant& instant : own.instants()) {
    also_after = std::max<std::string_view>({also_after, instant.time, instant.completed_at});
  }
  return data.timeline().NextTime(also_after);
}

std::string Commit(const Snapshot& data, const Timeline& own, const NewInstant& instant,
                   const std::function<std::vector<FileChange>()>& write) {
  const auto folder = data.storage().Child(kMetadataFolder);
  const std::string requested = own.PathOf(instant.time, instant.action, State::kRequested);
  Together(*folder,
           {[&] { instant.plan.empty() ? folder->WriteFile(requested, "") : folder->Put(requested, instant.plan); },
            [&] { folder->WriteFile(own.PathOf(instant.time, instant.action, State::kInflight), ""); }});

  CommitMetadata commit = {.operation = instant.operation, .schema = MetadataRecordSchema(), .stats = write()};
  // Hudi 0.12 refuses to go on from a schema with fields that it does not know.
  if (data.config().version() < 6 && !own.commits().empty())
    commit.schema = own.ReadCommit(own.commits().back()).schema;
  std::vector<std::string> paths(commit.stats.size());
  std::ranges::transform(commit.stats, paths.begin(), &FileChange::path);
  folder->Sync(paths);
  std::string completed_at = NextTime(data, own, instant.time);
  folder->Put(own.PathOf(instant.time, instant.action, State::kCompleted, completed_at),
              own.Serialize(commit, instant.action));
  return completed_at;
}

std::multimap<std::string, std::string> FilesByInstant(const Storage& folder) {
  std::multimap<std::string, std::string> files;
  for (const std::string& partition : folder.ListNames("")) {
    if (partition == kMetaFolder) continue;
    for (const std::string& name : folder.ListNames(partition)) {
      if (const auto parsed = ParseFileName(name)) files.emplace(parsed->instant, JoinPath(partition, name));
    }
  }
  return files;
}

bool DiscardUnfinished(const MetadataTable& table, const std::string& also) {
  std::set<std::string> times;
  if (!also.empty()) times.insert(also);
  for (const Instant& instant : table.data().timeline().instants()) {
    if (instant.is_completed()) continue;
    // A clean is resumed under its old time, and a power cut may have kept its log here but not its instant.
    const Instant* paired = table.timeline().FindCommit(instant.time);
    if (paired != nullptr ? paired->action == action::kDeltaCommit : instant.action == action::kClean)
      times.insert(instant.time);
  }
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) times.insert(instant.time);
  }
  // A data instant may have the time of a compaction here, if the commit that ran the compaction then died.
  if (const Instant* own = table.timeline().FindCommit(also); own != nullptr && own->action == action::kCommit) {
    times.erase(also);
  }
  if (times.empty()) return false;

  Storage& folder = table.storage();
  std::vector<std::string> paths;
  std::vector<std::string> partitions = folder.ListNames("");
  std::erase(partitions, kMetaFolder);
  for (const std::string& time : times) {
    CheckNoLogsFollow(table, time);
    const WrittenFiles files = FilesWrittenBy(folder, table.timeline(), partitions, time);
    for (const std::string& path : files.own) folder.Delete(paths.emplace_back(path));
    for (const std::string& path : files.shared_logs) WriteRollbackBlock(folder, path, time, time);
  }
  folder.Sync(paths);
  for (const Instant& instant : table.timeline().instants()) {
    if (!times.contains(instant.time)) continue;
    folder.DeleteTree(JoinPath(".hoodie/.temp", instant.time));
    for (const std::string& path : std::views::reverse(instant.paths)) folder.Delete(path);
    folder.Sync(instant.paths);
  }
  return true;
}

}  // namespace lakedex::hudi::metadata
