#include "write/metadata/build.h"

#include <arrow/chunked_array.h>
#include <fmt/format.h>

#include "base/parallel.h"
#include "base/text.h"
#include "format/parquet/file.h"
#include "source/hudi/file_names.h"
#include "source/hudi/instant_time.h"
#include "source/hudi/live_keys.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_index.h"
#include "write/metadata/instants.h"
#include "write/metadata/record_files.h"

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

/// Fills the shards of one scope from the data.
class ShardBuilder {
 public:
  ShardBuilder(const hudi::Snapshot& table, std::vector<FileSlice> slices) : table_(table), slices_(std::move(slices)) {
    for (const FileSlice& slice : slices_) {
      places_.push_back({{slice.partition, slice.file_id}, EpochMillis(table, slice.instant)});
      if (slice.base) estimated_keys_ += pq::File(table.storage(), slice.base->path).rows();
    }
  }

  int64_t estimated_keys() const { return estimated_keys_; }

  /// A large table is read several times, each for some of the shards, so that memory holds only their keys.
  std::vector<hudi::WriteStat> Write(Storage& folder, const std::vector<Target>& shards,
                                     bool takes_doubled_keys) const {
    constexpr int64_t kKeysAtOnce = 32'000'000;
    const size_t passes = std::min<size_t>((estimated_keys_ / kKeysAtOnce) + 1, shards.size());
    std::vector<hudi::WriteStat> stats(shards.size());
    for (size_t pass = 0; pass < passes; ++pass) {
      const size_t first = shards.size() * pass / passes;
      const size_t end = shards.size() * (pass + 1) / passes;
      const auto pieces =
          ParallelMap(slices_, [&](const FileSlice& slice) { return Read(slice, first, end, shards.size()); });
      ParallelFor(end - first, [&](size_t i) {
        std::vector<IndexEntry> entries;
        for (int32_t place = 0; const Piece& piece : pieces) {
          for (const std::string_view key : piece.by_shard[i]) entries.push_back({key, place});
          ++place;
        }
        if (takes_doubled_keys) {
          std::ranges::sort(entries, {}, &IndexEntry::key);
          entries.erase(std::ranges::unique(entries, {}, &IndexEntry::key).begin(), entries.end());
        }
        const Content content = [&](RecordFile& file) { file.AddEntries(entries, places_); };
        const Target& shard = shards[first + i];
        stats[first + i] = entries.empty()
                               ? WriteLog(folder, hudi::LogNamer(table_.timeline(), shard.instant), shard, 0, content)
                               : WriteBaseFile(folder, shard, content);
      });
    }
    return stats;
  }

 private:
  struct Piece {
    ColumnPtr keys;
    std::vector<std::vector<std::string_view>> by_shard;
  };

  Piece Read(const FileSlice& slice, size_t first, size_t end, size_t shards) const {
    Piece piece = {hudi::ReadLiveKeys(table_, slice)};
    std::vector<std::string_view> keys;
    AppendViews(*piece.keys, keys);
    if (end - first < shards) {
      std::erase_if(keys, [&](std::string_view key) { return hudi::ShardOf(key, shards) - first >= end - first; });
      piece.keys = StringColumn(keys);
      keys.clear();
      AppendViews(*piece.keys, keys);
    }
    piece.by_shard.resize(end - first);
    for (const std::string_view key : keys) piece.by_shard[hudi::ShardOf(key, shards) - first].push_back(key);
    return piece;
  }

  const hudi::Snapshot& table_;
  std::vector<FileSlice> slices_;
  std::vector<hudi::KeyPlace> places_;
  int64_t estimated_keys_ = 0;
};

std::vector<hudi::WriteStat> WriteRecordIndex(const hudi::Snapshot& table, Storage& folder, const Wishes& wishes,
                                              int64_t coming_keys) {
  const hudi::RecordIndex index(wishes.record_index == hudi::kPartitionedRecordIndex);
  const std::vector<std::string> scopes = index.is_partitioned() ? table.Partitions() : std::vector<std::string>{""};
  std::vector<hudi::WriteStat> stats;
  for (auto& written : ParallelMap(scopes, [&](const std::string& scope) {
         if (index.is_partitioned() && table.Slices(scope).empty()) return std::vector<hudi::WriteStat>();
         const ShardBuilder builder(table, index.is_partitioned() ? table.Slices(scope) : table.AllSlices());
         std::vector<Target> shards(
             wishes.ShardsFor(builder.estimated_keys() + (index.is_partitioned() ? 0 : coming_keys)));
         for (size_t i = 0; i < shards.size(); ++i) {
           shards[i] = {hudi::kRecordIndexPartition, index.FileIdOf(scope, i), InitialInstant(table.timeline(), 1)};
         }
         return builder.Write(folder, shards, wishes.takes_doubled_keys);
       })) {
    std::ranges::move(written, std::back_inserter(stats));
  }
  return stats;
}

}  // namespace

int64_t EpochMillis(const hudi::Snapshot& table, std::string_view instant) {
  const auto time = hudi::ParseInstant(instant, table.config().uses_utc());
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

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
         [&] { return WriteRecordIndex(table, *folder, wishes, coming_keys); });
    hudi::DefineRecordIndex(table.storage(), config, wishes.record_index == hudi::kPartitionedRecordIndex);
  }
  table.storage().Sync(std::array{JoinPath(hudi::kMetadataFolder, own_config.timeline_folder())});
  List(config, built);
  config.Store(table.storage());
  return config;
}

}  // namespace lakedex::metadata
