#include "table/hudi/metadata_writer/build.h"

#include <fmt/format.h>

#include "base/text.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/record_index.h"
#include "table/hudi/metadata_writer/instants.h"
#include "table/hudi/metadata_writer/shards.h"
#include "table/hudi/metadata_writer/spark_indexes.h"

namespace lakedex::hudi::metadata {
namespace {

/// When a partition is filled, counting from 0.
std::string InitialInstant(const Timeline& data, int partition) {
  if (!data.is_version_6()) return fmt::format("{:017}", partition);
  return fmt::format("{}{:03}", data.commits().empty() ? "00000000000000" : data.commits().back().time, 10 + partition);
}

void List(TableConfig& config, const std::set<std::string>& partitions) {
  config.Set(property::kMetadataPartitions, Join(std::vector(partitions.begin(), partitions.end()), ","));
  config.Set(property::kMetadataPartitionsInflight, "");
}

TableConfig OwnConfig(const TableConfig& data) {
  auto config = TableConfig::New(data.Get(property::kName) + "_metadata", data.version(), kMergeOnRead);
  config.Set(property::kBaseFormat, "HFILE");
  config.Set(property::kKeyFields, "key");
  config.Set(property::kMetaFields, "false");
  config.Set(property::kPayloadClass, "org.apache.hudi.metadata.HoodieMetadataPayload");
  if (data.is_version_6()) {
    config.Set(property::kKeyGeneratorClass, "org.apache.hudi.metadata.HoodieTableMetadataKeyGenerator");
    config.Set(property::kMergeStrategyV6, kEventTimeStrategy);
  } else {
    config.Set(property::kKeyGenerator, "HOODIE_TABLE_METADATA");
    config.Set(property::kMergeMode, "CUSTOM");
    config.Set(property::kMergeStrategy, kPayloadStrategy);
  }
  if (data.uses_utc()) config.Set(property::kTimeZone, "UTC");
  return config;
}

std::vector<FileChange> WriteRecordIndex(const WriteSnapshot& table, const MetadataSettings& wanted,
                                         int64_t coming_keys) {
  const RecordIndex index(wanted.record_index == kPartitionedRecordIndex);
  KeyChanges keys = {.lists = ListsOf(table, table.AllSlices(), /*is_removal=*/false)};
  std::map<std::string, int64_t> keys_by_scope;
  if (!index.is_partitioned()) keys_by_scope[""] = coming_keys;
  for (const KeyList& list : keys.lists) keys_by_scope[index.ScopeOf(list.partition)] += list.count;

  const std::string time = InitialInstant(table.timeline(), 1);
  const LogNamer names(table.timeline(), time);
  std::vector<Shard> shards;
  for (const auto& [scope, key_count] : keys_by_scope) {
    for (int64_t i = 0, count = wanted.ShardsFor(key_count); i < count; ++i) {
      const Target target = {kRecordIndexPartition, index.FileIdOf(scope, i), time};
      shards.push_back({target, target.LogPath(names), scope, i, count});
    }
  }
  return WriteShards(table, std::move(keys), shards,
                     {.is_partitioned = index.is_partitioned(), .takes_doubled_keys = wanted.takes_doubled_keys});
}

/// The file groups that Hudi gives an index by default.
std::vector<Target> NewShards(const IndexDefinition& index, const std::string& time) {
  std::string prefix = index.kind == IndexKind::kColumnStats ? "col-stats" : index.name;
  std::ranges::replace(prefix, '_', '-');
  const int count = index.kind == IndexKind::kSecondary        ? 10
                    : index.kind == IndexKind::kBloomFilters   ? 4
                    : index.kind == IndexKind::kPartitionStats ? 1
                                                               : 2;
  std::vector<Target> shards;
  for (int i = 0; i < count; ++i) shards.push_back({index.name, fmt::format("{}-{:04}-0", prefix, i), time});
  return shards;
}

}  // namespace

TableConfig KeepOnly(const Snapshot& table, const std::set<std::string>& kept) {
  TableConfig config = table.config();
  const std::vector<std::string> listed = SplitList(config.Get(property::kMetadataPartitions));
  if (std::set(listed.begin(), listed.end()) != kept || !config.Get(property::kMetadataPartitionsInflight).empty()) {
    List(config, kept);
    config.Store(table.storage());
  }
  // This also takes what an earlier attempt left behind.
  const std::vector<std::string> names = table.storage().ListNames(kMetadataFolder);
  if (kept.empty() && !names.empty()) table.storage().DeleteTree(kMetadataFolder);
  for (const std::string& name : names) {
    if (kept.empty() || kept.contains(name) || name.starts_with('.')) continue;
    table.storage().DeleteTree(JoinPath(kMetadataFolder, name));
  }
  return config;
}

TableConfig Build(const WriteSnapshot& table, const MetadataSettings& wanted, int64_t coming_keys) {
  FileLists lists = {{std::string(kAllPartitionsKey), {}}};
  for (const auto& [path, size] : StoredFiles(table)) AddToFileLists(lists, path, size);

  TableConfig config = KeepOnly(table, {});
  const auto folder = table.storage().Child(kMetadataFolder);
  const TableConfig own_config = OwnConfig(config);
  own_config.Store(*folder);
  std::set<std::string> built;
  const auto fill = [&](const std::string& partition, const std::string& time, const auto& write) {
    folder->Put(JoinPath(partition, kPartitionMarker), PartitionMarkerContent(partition, time));
    Commit(table, Timeline(folder, own_config), {.time = time, .operation = "BULK_INSERT"}, write);
    built.insert(partition);
  };
  fill(kFilesPartition, InitialInstant(table.timeline(), 0), [&] {
    const Target target = {kFilesPartition, "files-0000-0", InitialInstant(table.timeline(), 0)};
    return std::vector{WriteBaseFile(*folder, target, [&](RecordFile& file) { file.AddLists(lists); })};
  });
  if (!wanted.record_index.empty()) {
    fill(kRecordIndexPartition, InitialInstant(table.timeline(), 1),
         [&] { return WriteRecordIndex(table, wanted, coming_keys); });
    DefineRecordIndex(table.storage(), config, wanted.record_index == kPartitionedRecordIndex);
  }
  std::map<std::string, IndexEdit> edits;
  const auto time_of = [&](const IndexDefinition& index) {
    return InitialInstant(table.timeline(), 2 + static_cast<int>(&index - wanted.indexes.data()));
  };
  for (const IndexDefinition& index : wanted.indexes)
    edits.try_emplace(index.name, index, NewShards(index, time_of(index)));
  if (!edits.empty() && table.schema()) EditIndexes(table, wanted, nullptr, FileEvents::OfWholeTable(table), edits);
  for (const IndexDefinition& index : wanted.indexes) {
    fill(index.name, time_of(index),
         [&] { return std::move(edits.at(index.name)).Write(*folder, LogNamer(table.timeline(), time_of(index))); });
  }
  table.storage().Sync(std::array{JoinPath(kMetadataFolder, own_config.timeline_folder())});
  List(config, built);
  config.Store(table.storage());
  return config;
}

}  // namespace lakedex::hudi::metadata
