#include "write/metadata/instants.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "source/hudi/file_names.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_schema.h"

namespace lakedex::metadata {

using hudi::State;

std::string NextTime(const hudi::Snapshot& data, const hudi::Timeline& own, std::string_view also_after) {
  for (const hudi::Instant& instant : own.instants()) {
    also_after = std::max<std::string_view>({also_after, instant.time, instant.completed_at});
  }
  return data.timeline().NextTime(also_after);
}

std::string Commit(const hudi::Snapshot& data, const hudi::Timeline& own, const NewInstant& instant,
                   const std::function<std::vector<hudi::WriteStat>()>& write) {
  const auto folder = data.storage().Child(hudi::kMetadataFolder);
  const std::string requested = own.PathOf(instant.time, instant.action, State::kRequested);
  if (instant.plan.empty()) {
    folder->WriteFile(requested, "");
  } else {
    folder->Put(requested, instant.plan);
  }
  folder->WriteFile(own.PathOf(instant.time, instant.action, State::kInflight), "");

  const hudi::CommitMetadata commit = {
      .operation = instant.operation, .schema = hudi::MetadataRecordSchema(), .stats = write()};
  std::vector<std::string> paths(commit.stats.size());
  std::ranges::transform(commit.stats, paths.begin(), &hudi::WriteStat::path);
  folder->Sync(paths);
  std::string completed_at = NextTime(data, own, instant.time);
  folder->Put(own.PathOf(instant.time, instant.action, State::kCompleted, completed_at), commit.Serialize());
  return completed_at;
}

std::multimap<std::string, std::string> FilesByInstant(const Storage& folder) {
  std::multimap<std::string, std::string> files;
  for (const std::string& partition : folder.ListNames("")) {
    if (partition == hudi::kMetaFolder) continue;
    for (const std::string& name : folder.ListNames(partition)) {
      if (const auto parsed = hudi::ParseFileName(name)) files.emplace(parsed->instant, JoinPath(partition, name));
    }
  }
  return files;
}

bool DiscardUnfinished(const hudi::MetadataTable& table, const std::string& also) {
  std::set<std::string> times;
  if (!also.empty()) times.insert(also);
  for (const hudi::Instant& instant : table.data().timeline().instants()) {
    const hudi::Instant* paired = instant.is_completed() ? nullptr : table.timeline().FindCommit(instant.time);
    if (paired != nullptr && paired->action == hudi::action::kDeltaCommit) times.insert(instant.time);
  }
  for (const hudi::Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) times.insert(instant.time);
  }
  // A data instant may have the time of a compaction here, if the commit that ran the compaction then died.
  if (const hudi::Instant* own = table.timeline().FindCommit(also);
      own != nullptr && own->action == hudi::action::kCommit) {
    times.erase(also);
  }
  if (times.empty()) return false;

  Storage& folder = table.storage();
  std::vector<std::string> paths;
  for (const auto& [time, path] : FilesByInstant(folder)) {
    if (times.contains(time)) folder.Delete(paths.emplace_back(path));
  }
  folder.Sync(paths);
  for (const hudi::Instant& instant : table.timeline().instants()) {
    if (!times.contains(instant.time)) continue;
    folder.DeleteTree(JoinPath(".hoodie/.temp", instant.time));
    for (const std::string& path : std::views::reverse(instant.paths)) folder.Delete(path);
    folder.Sync(instant.paths);
  }
  return true;
}

}  // namespace lakedex::metadata
