#include "table/hudi/metadata_writer/shards.h"

#include "base/java_hash.h"
#include "base/key_table.h"
#include "base/parallel.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/record_index.h"
#include "table/hudi/timeline/instant_time.h"

namespace lakedex::hudi::metadata {

struct ShardTask {
  const std::vector<Extent>& inputs() const { return keys.share.extents; }

  KeyShare keys;
  std::vector<Shard> shards;
  ShardRules rules;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, target, log_path, scope, number, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShardRules, is_partitioned, instant, takes_doubled_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShardTask, keys, shards, rules)

namespace {

struct ShardChange {
  std::vector<IndexEntry> added;
  std::vector<std::string_view> removed;
};

/// As the record index holds an instant.
int64_t EpochMillis(const Snapshot& table, std::string_view instant) {
  const auto time = ParseInstant(instant, table.timeline().zone().OrWestmost());
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

/// Where in `shards` a partition's shard 0 is, or would be.
auto PlacesIn(std::span<const Shard> shards, const ShardRules& rules) {
  std::map<std::string, BinRange> by_scope;
  for (int64_t i = 0; const Shard& shard : shards) by_scope[shard.scope] = {i++ - shard.number, shard.count};
  return [by_scope, index = RecordIndex(rules.is_partitioned)](const std::string& partition) {
    return by_scope.at(index.ScopeOf(partition));
  };
}

/// An entry's place is the number of its change.
std::vector<ShardChange> SplitByShard(std::vector<GroupChange> changes, std::span<const Shard> shards,
                                      const ShardRules& rules) {
  const auto places_of = PlacesIn(shards, rules);
  const auto homes = ParallelMap(changes, [&](const GroupChange& change) {
    std::vector<uint32_t> numbers;
    if (change.added.empty() && change.removed.empty()) return numbers;
    const auto [first, count] = places_of(change.partition);
    for (const auto* keys : {&change.added, &change.removed}) {
      for (const std::string_view key : *keys) numbers.push_back(first + ShardOf(key, count));
    }
    return numbers;
  });
  std::vector<size_t> sizes(shards.size());
  for (size_t i = 0; i < changes.size(); ++i) {
    for (const uint32_t home : std::span(homes[i]).first(changes[i].added.size())) ++sizes[home];
  }
  std::vector<ShardChange> split(shards.size());
  for (size_t i = 0; i < shards.size(); ++i) split[i].added.reserve(sizes[i]);
  for (int32_t place = 0; place < std::ssize(changes); ++place) {
    const GroupChange change = std::move(changes[place]);
    auto home = homes[place].begin();
    for (const std::string_view key : change.added) split[*home++].added.push_back({key, place});
    for (const std::string_view key : change.removed) split[*home++].removed.push_back(key);
  }
  return split;
}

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

std::vector<FileChange> WriteHeld(const Snapshot& table, KeySet keys, std::span<const Shard> shards,
                                  const ShardRules& rules) {
  std::vector<KeyPlace> places;
  for (const GroupChange& change : keys.changes) {
    const std::string& since = rules.instant.empty() ? keys.since[places.size()] : rules.instant;
    places.push_back({{change.partition, change.file_id}, change.added.empty() ? 0 : EpochMillis(table, since)});
  }
  std::vector<ShardChange> split = SplitByShard(std::move(keys.changes), shards, rules);
  const std::shared_ptr<Storage> folder = table.storage().Child(kMetadataFolder);
  std::vector<FileChange> stats(shards.size());
  ParallelFor(shards.size(), [&](size_t i) {
    ShardChange change = std::move(split[i]);
    std::vector<IndexEntry>& added = change.added;
    if (shards[i].target.slice && added.empty() && change.removed.empty()) return;
    KeepMovedKeys(change);

    const Content content = [&](RecordFile& file) { file.AddEntries(added, places, rules.takes_doubled_keys); };
    stats[i] = rules.instant.empty() && !added.empty() ? WriteBaseFile(*folder, shards[i].target, content)
                                                       : WriteLog(*folder, shards[i].log_path, shards[i].target,
                                                                  std::ssize(added), content, change.removed);
  });
  std::erase_if(stats, [](const FileChange& stat) { return stat.path.empty(); });
  return stats;
}

std::vector<FileChange> WriteShare(const TaskContext& context, const ShardTask& task) {
  return WriteHeld(SnapshotOf(context), task.keys.Read(context.scratch()), task.shards, task.rules);
}

constexpr Job kWriteShare = {"write record index shards", WriteShare};

}  // namespace

std::vector<FileChange> WriteShards(const WriteSnapshot& table, KeyChanges keys, const std::vector<Shard>& shards,
                                    const ShardRules& rules) {
  const TaskContext context(table, keys.workspace);
  if (keys.AreFew(context.resources())) return WriteHeld(table, std::move(keys).Read(context), shards, rules);
  std::vector<ShardTask> tasks;
  for (KeyShare& share : ShareKeys(context, std::move(keys), PlacesIn(shards, rules))) {
    const auto first = shards.begin() + share.share.first_bin;
    const auto end = shards.begin() + std::min(share.share.end_bin, std::ssize(shards));
    tasks.push_back({std::move(share), {first, end}, rules});
  }
  return Flatten(kWriteShare.Run(context, tasks));
}

void AddShardJobs(Jobs& jobs) { kWriteShare.AddTo(jobs); }

}  // namespace lakedex::hudi::metadata
