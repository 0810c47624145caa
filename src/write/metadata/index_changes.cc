#include "write/metadata/index_changes.h"

#include <arrow/chunked_array.h>

#include "base/key_table.h"
#include "base/parallel.h"
#include "source/hudi/live_keys.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_index.h"
#include "write/metadata/build.h"
#include "write/metadata/record_files.h"

namespace lakedex::metadata {
namespace {

/// What a replacecommit does to the keys, read from its files.
class Replacement {
 public:
  Replacement(const hudi::Snapshot& table, const hudi::CommitMetadata& commit, bool has_added_keys) {
    std::vector<FileSlice> slices;
    for (const auto& [partition, ids] : commit.replaced) {
      for (const std::string& id : ids) {
        // Clustering keeps every key.
        if (auto slice = table.FindSlice(partition, id); slice && commit.operation != "CLUSTER")
          slices.push_back(*slice);
      }
    }
    const size_t replaced = slices.size();
    for (const hudi::WriteStat& stat : commit.stats) {
      if (commit.replaced.empty() || has_added_keys) break;
      slices.push_back({.partition = stat.partition, .file_id = stat.file_id, .base = DataFile{stat.path}});
    }
    keys_ = ParallelMap(slices, [&](const FileSlice& slice) { return hudi::ReadLiveKeys(table, slice); });
    for (size_t i = 0; i < slices.size(); ++i) {
      GroupChange& change = changes_.emplace_back(slices[i].partition, slices[i].file_id);
      AppendViews(*keys_[i], i < replaced ? change.removed : change.added);
    }
  }

  const std::vector<GroupChange>& changes() const { return changes_; }

 private:
  std::vector<ColumnPtr> keys_;
  std::vector<GroupChange> changes_;
};

struct ShardChange {
  Target target;
  std::vector<IndexEntry> added;
  std::vector<std::string_view> removed;
};

/// A key that moves gets its new place alone.
void KeepMovedKeys(ShardChange& shard) {
  if (shard.removed.empty()) return;
  KeyTable removed(shard.removed.size());
  for (const std::string_view key : shard.removed) removed.Add(key);
  std::vector<bool> has_moved(removed.size());
  for (const IndexEntry& entry : shard.added) {
    if (const int32_t id = removed.Find(entry.key); id != KeyTable::kAbsent) has_moved[id] = true;
  }
  shard.removed.clear();
  for (size_t id = 0; id < removed.size(); ++id) {
    if (!has_moved[id]) shard.removed.push_back(removed.keys()[id]);
  }
}

/// For the changes within one scope. `places` gains one for each of them.
std::vector<ShardChange> SplitByShard(std::span<const GroupChange* const> changes, size_t shard_count,
                                      int64_t added_keys, int64_t time_ms, std::vector<hudi::KeyPlace>& places) {
  std::vector<ShardChange> shards(shard_count);
  for (ShardChange& shard : shards) shard.added.reserve(added_keys / shard_count * 9 / 8);
  for (const GroupChange* change : changes) {
    const auto place = static_cast<int32_t>(places.size());
    places.push_back({{change->partition, change->file_id}, time_ms});
    for (const std::string_view key : change->added)
      shards[hudi::ShardOf(key, shard_count)].added.push_back({key, place});
    for (const std::string_view key : change->removed) shards[hudi::ShardOf(key, shard_count)].removed.push_back(key);
  }
  return shards;
}

}  // namespace

std::vector<hudi::WriteStat> WriteIndexChanges(const hudi::MetadataTable& table, const Wishes& wishes,
                                               const std::string& instant, const hudi::CommitMetadata& commit,
                                               std::span<const GroupChange> changes) {
  const Replacement replacement(table.data(), commit, !changes.empty());
  if (changes.empty() && replacement.changes().empty()) return {};
  const hudi::RecordIndex index(table);
  std::map<std::string, std::vector<const GroupChange*>> by_scope;
  for (const auto some : {changes, std::span(replacement.changes())}) {
    for (const GroupChange& change : some) by_scope[index.ScopeOf(change.partition)].push_back(&change);
  }

  std::vector<hudi::KeyPlace> places;
  std::vector<ShardChange> logs;
  for (const auto& [scope, in_scope] : by_scope) {
    int64_t added = 0;
    for (const GroupChange* change : in_scope) added += std::ssize(change->added);
    const std::span<const FileSlice> stored = index.ShardsOf(scope);
    const size_t count = stored.empty() ? wishes.ShardsFor(added) : stored.size();
    std::vector<ShardChange> shards = SplitByShard(in_scope, count, added, EpochMillis(table.data(), instant), places);
    for (size_t i = 0; i < count; ++i) {
      if (!stored.empty() && shards[i].added.empty() && shards[i].removed.empty()) continue;
      shards[i].target = {hudi::kRecordIndexPartition, index.FileIdOf(scope, i), instant,
                          stored.empty() ? std::nullopt : std::optional(stored[i])};
      logs.push_back(std::move(shards[i]));
    }
  }
  const hudi::LogNamer names(table.timeline(), instant);
  return ParallelMap(logs, [&](ShardChange& shard) {
    KeepMovedKeys(shard);
    const Content content = [&](RecordFile& file) { file.AddEntries(shard.added, places); };
    return WriteLog(table.storage(), names, shard.target, std::ssize(shard.added), content, shard.removed);
  });
}

}  // namespace lakedex::metadata
