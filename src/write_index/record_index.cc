#include "source/hudi/metadata/record_index.h"

#include "base/option_values.h"
#include "base/parallel.h"
#include "source/hudi/keys/key_search.h"
#include "source/hudi/keys/live_keys.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_shard.h"
#include "write_index/built_ins.h"

namespace lakedex {
namespace {

using RowsByGroup = std::map<hudi::GroupId, std::vector<int64_t>>;
using RowsByScope = std::map<std::string, std::vector<int64_t>>;

std::vector<GroupRows> Combine(std::vector<RowsByGroup> parts) {
  RowsByGroup all;
  for (RowsByGroup& part : parts) {
    for (auto& [group, rows] : part) all[group].insert(all[group].end(), rows.begin(), rows.end());
  }
  std::vector<GroupRows> groups;
  for (auto& [group, rows] : all) groups.push_back({group.partition, group.file_id, std::move(rows)});
  ParallelFor(groups.size(), [&](size_t i) { std::ranges::stable_sort(groups[i].rows); });  // It merges sorted runs.
  return groups;
}

/// Hudi's record-level index. Its entries are part of the metadata table, so it is the commit that writes them.
class RecordLevelIndex final : public WriteIndex {
 public:
  RecordLevelIndex(const hudi::Snapshot& table, std::string_view name, bool moves_rows)
      : table_(table), name_(name), moves_rows_(moves_rows) {}

  WriteIndexTraits traits() const override { return {.global = is_global(), .moves_rows = moves_rows_}; }

  Locations Locate(const KeyBatch& batch) override {
    RowsByScope scopes;
    for (const auto& [partition, rows] : batch.partitions) {
      std::vector<int64_t>& in_scope = scopes[is_global() ? "" : partition];
      in_scope.insert(in_scope.end(), rows.begin(), rows.end());
    }
    return hudi::RecordIndexName(table_) == name_ ? LookUp(batch, scopes) : SearchData(batch, scopes);
  }

 private:
  struct Probe {
    const FileSlice* shard = nullptr;
    std::vector<int64_t> rows;
  };

  bool is_global() const { return name_ == hudi::kGlobalRecordIndex; }

  Locations LookUp(const KeyBatch& batch, const RowsByScope& scopes) const {
    const hudi::MetadataTable metadata(table_);
    const hudi::RecordIndex index(metadata);
    std::vector<Probe> probes;
    for (const auto& [scope, rows] : scopes) {
      const std::span<const FileSlice> shards = index.ShardsOf(scope);
      if (shards.empty()) continue;
      const size_t first = probes.size();
      for (const FileSlice& shard : shards) probes.push_back({&shard});
      for (const int64_t row : rows) probes[first + hudi::ShardOf(batch.keys[row], shards.size())].rows.push_back(row);
    }
    std::erase_if(probes, [](const Probe& probe) { return probe.rows.empty(); });
    return {Combine(ParallelMap(probes, [&](const Probe& probe) {
      std::vector<std::string_view> keys(probe.rows.size());
      std::ranges::transform(probe.rows, keys.begin(), [&](int64_t row) { return batch.keys[row]; });
      RowsByGroup found = hudi::LookUpInShard(metadata.OpenLayers(*probe.shard), keys);
      for (auto& [group, rows] : found) {
        for (int64_t& row : rows) row = probe.rows[row];
      }
      return found;
    }))};
  }

  /// For a table that has no such index until this write commits.
  Locations SearchData(const KeyBatch& batch, const RowsByScope& scopes) const {
    std::vector<RowsByGroup> found;
    for (const auto& [scope, rows] : scopes) {
      const std::vector<FileSlice> slices = is_global() ? table_.AllSlices() : table_.Slices(scope);
      if (slices.empty()) continue;
      const hudi::WantedKeys wanted(batch.keys, rows);
      std::ranges::move(ParallelMap(slices, [&](const FileSlice& slice) { return Search(slice, wanted); }),
                        std::back_inserter(found));
    }
    const int64_t files = std::ssize(found);
    return {Combine(std::move(found)), {.files_considered = files, .files_read = files}};
  }

  RowsByGroup Search(const FileSlice& slice, const hudi::WantedKeys& wanted) const {
    RowsByGroup found;
    std::vector<int64_t> rows = hudi::FindLiveKeys(table_, slice, wanted);
    if (!rows.empty()) found[{slice.partition, slice.file_id}] = std::move(rows);
    return found;
  }

  const hudi::Snapshot& table_;
  std::string_view name_;
  bool moves_rows_;
};

}  // namespace

std::unique_ptr<WriteIndex> MakeRecordIndex(const hudi::Snapshot& table, const Options& options) {
  const bool moves_rows = BoolOption(options, "hoodie.record.index.update.partition.path").value_or(false);
  return std::make_unique<RecordLevelIndex>(table, hudi::kGlobalRecordIndex, moves_rows);
}

std::unique_ptr<WriteIndex> MakePartitionedRecordIndex(const hudi::Snapshot& table, const Options& /*options*/) {
  return std::make_unique<RecordLevelIndex>(table, hudi::kPartitionedRecordIndex, false);
}

}  // namespace lakedex
