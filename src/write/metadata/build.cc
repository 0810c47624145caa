#include "write/metadata/build.h"

#include <fmt/format.h>

#include "base/text.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_index.h"
#include "write/metadata/instants.h"
#include "write/metadata/shards.h"

namespace lakedex::metadata {
namespace {

namespace property = hudi::property;

/// When the first partition is filled, or the second.
std::string InitialInstant(const hudi::Timeline& data, int partition) {
  if (!data.is_version_6()) return fmt::format("{:017}", partition);
  return fmt::format("{}01{}", data.commits().empty() ? "00000000000000" : data.commits().back().time, partition);
}

void List(hudi::TableConfig& config, const std::set<std::string>& partitions) {
  config.Set(property::kMetadataPartitions, Join(std::vector(partitions.begin(), partitions.end()), ","));
  config.Set(property::kMetadataPartitionsInflight, "");
}

hudi::TableConfig OwnConfig(const hudi::TableConfig& data) {
  auto config = hudi::TableConfig::New(data.Get(property::kName) + "_metadata", data.version(), hudi::kMergeOnRead);
  config.Set(property::kBaseFormat, "HFILE");
  config.Set(property::kKeyFields, "key");
  config.Set(property::kMetaFields, "false");
  config.Set(property::kPayloadClass, "org.apache.hudi.metadata.HoodieMetadataPayload");
  if (data.is_version_6()) {
    config.Set(property::kKeyGeneratorClass, "org.apache.hudi.metadata.HoodieTableMetadataKeyGenerator");
    config.Set(property::kMergeStrategyV6, hudi::kEventTimeStrategy);
  } else {
    config.Set(property::kKeyGenerator, "HOODIE_TABLE_METADATA");
    config.Set(property::kMergeMode, "CUSTOM");
    config.Set(property::kMergeStrategy, "00000000-0000-0000-0000-000000000000");
  }
  if (data.uses_utc()) config.Set(property::kTimeZone, "UTC");
  return config;
}

std::vector<hudi::WriteStat> WriteRecordIndex(const hudi::Snapshot& table, const Wishes& wishes, int64_t coming_keys) {
  const hudi::RecordIndex index(wishes.record_index == hudi::kPartitionedRecordIndex);
  KeyChanges keys = {.lists = ListsOf(table, table.AllSlices(), /*is_removal=*/false)};
  std::map<std::string, int64_t> keys_by_scope;
  if (!index.is_partitioned()) keys_by_scope[""] = coming_keys;
  for (const KeyList& list : keys.lists) keys_by_scope[index.ScopeOf(list.partition)] += list.count;

  const std::string time = InitialInstant(table.timeline(), 1);
  const hudi::LogNamer names(table.timeline(), time);
  std::vector<Shard> shards;
  for (const auto& [scope, key_count] : keys_by_scope) {
    for (int64_t i = 0, count = wishes.ShardsFor(key_count); i < count; ++i) {
      const Target target = {hudi::kRecordIndexPartition, index.FileIdOf(scope, i), time};
      shards.push_back({target, target.LogPath(names), scope, i, count});
    }
  }
  return WriteShards(table, wishes.options, std::move(keys), shards,
                     {.is_partitioned = index.is_partitioned(), .takes_doubled_keys = wishes.takes_doubled_keys});
}

}  // namespace

hudi::TableConfig KeepOnly(const hudi::Snapshot& table, const std::set<std::string>& kept) {
  hudi::TableConfig config = table.config();
  const std::vector<std::string> listed = SplitList(config.Get(property::kMetadataPartitions));
  if (std::set(listed.begin(), listed.end()) != kept || !config.Get(property::kMetadataPartitionsInflight).empty()) {
    List(config, kept);
    config.Store(table.storage());
  }
  // This also takes what an earlier attempt left behind.
  const std::vector<std::string> names = table.storage().ListNames(hudi::kMetadataFolder);
  if (kept.empty() && !names.empty()) table.storage().DeleteTree(hudi::kMetadataFolder);
  for (const std::string& name : names) {
    if (kept.empty() || kept.contains(name) || name.starts_with('.')) continue;
    table.storage().DeleteTree(JoinPath(hudi::kMetadataFolder, name));
  }
  return config;
}

hudi::TableConfig Build(const hudi::Snapshot& table, const Wishes& wishes, int64_t coming_keys) {
  hudi::FileLists lists = {{std::string(hudi::kAllPartitionsKey), {}}};
  for (const auto& [path, size] : hudi::StoredFiles(table)) hudi::AddToFileLists(lists, path, size);

  hudi::TableConfig config = KeepOnly(table, {});
  const auto folder = table.storage().Child(hudi::kMetadataFolder);
  const hudi::TableConfig own_config = OwnConfig(config);
  own_config.Store(*folder);
  std::set<std::string> built;
  const auto fill = [&](const char* partition, const std::string& time, const auto& write) {
    folder->Put(JoinPath(partition, hudi::kPartitionMarker), hudi::PartitionMarkerContent(partition, time));
    Commit(table, hudi::Timeline(folder, own_config), {.time = time, .operation = "BULK_INSERT"}, write);
    built.insert(partition);
  };
  fill(hudi::kFilesPartition, InitialInstant(table.timeline(), 0), [&] {
    const Target target = {hudi::kFilesPartition, "files-0000-0", InitialInstant(table.timeline(), 0)};
    return std::vector{WriteBaseFile(*folder, target, [&](RecordFile& file) { file.AddLists(lists); })};
  });
  if (!wishes.record_index.empty()) {
    fill(hudi::kRecordIndexPartition, InitialInstant(table.timeline(), 1),
         [&] { return WriteRecordIndex(table, wishes, coming_keys); });
    hudi::DefineRecordIndex(table.storage(), config, wishes.record_index == hudi::kPartitionedRecordIndex);
  }
  table.storage().Sync(std::array{JoinPath(hudi::kMetadataFolder, own_config.timeline_folder())});
  List(config, built);
  config.Store(table.storage());
  return config;
}

}  // namespace lakedex::metadata
