#include "write/metadata/index_changes.h"

#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_index.h"
#include "write/metadata/shards.h"

namespace lakedex::metadata {
namespace {

/// Adds what a replacecommit does to the keys, to be read from its files.
void AddReplacement(const hudi::Snapshot& table, const hudi::CommitMetadata& commit, KeyChanges& changes) {
  std::vector<FileSlice> replaced;
  for (const auto& [partition, ids] : commit.replaced) {
    for (const std::string& id : ids) {
      // Clustering keeps every key.
      if (auto slice = table.FindSlice(partition, id); slice && commit.operation != "CLUSTER")
        replaced.push_back(*slice);
    }
  }
  std::vector<FileSlice> written;
  for (const hudi::WriteStat& stat : commit.stats) {
    if (commit.replaced.empty() || !changes.is_empty()) break;
    written.push_back({.partition = stat.partition, .file_id = stat.file_id, .base = DataFile{stat.path}});
  }
  std::ranges::move(ListsOf(table, replaced, /*is_removal=*/true), std::back_inserter(changes.lists));
  std::ranges::move(ListsOf(table, written, /*is_removal=*/false), std::back_inserter(changes.lists));
}

}  // namespace

std::vector<hudi::WriteStat> WriteIndexChanges(const hudi::MetadataTable& table, const Wishes& wishes,
                                               const std::string& instant, const hudi::CommitMetadata& commit,
                                               KeyChanges changes) {
  AddReplacement(table.data(), commit, changes);
  if (changes.is_empty()) return {};
  const hudi::RecordIndex index(table);
  std::map<std::string, int64_t> added_by_scope;
  for (const auto& [partition, added] : changes.AddedByPartition()) added_by_scope[index.ScopeOf(partition)] += added;

  const hudi::LogNamer names(table.timeline(), instant);
  std::vector<Shard> shards;
  for (const auto& [scope, added] : added_by_scope) {
    const std::span<const FileSlice> stored = index.ShardsOf(scope);
    const int64_t count = stored.empty() ? wishes.ShardsFor(added) : std::ssize(stored);
    for (int64_t i = 0; i < count; ++i) {
      const Target target = {hudi::kRecordIndexPartition, index.FileIdOf(scope, i), instant,
                             stored.empty() ? std::nullopt : std::optional(stored[i])};
      shards.push_back({target, target.LogPath(names), scope, i, count});
    }
  }
  return WriteShards(table.data(), wishes.options, std::move(changes), shards, {index.is_partitioned(), instant});
}

}  // namespace lakedex::metadata
