#include "write/check/metadata_survey.h"

#include "base/errors.h"
#include "source/hudi/file_names.h"
#include "source/hudi/metadata/file_lists.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/record_shard.h"

namespace lakedex::check {
namespace {

std::string FolderOf(const char* partition) { return JoinPath(hudi::kMetadataFolder, partition); }

/// A clean deletes its files before it tells the metadata table.
bool IsBeingCleaned(const hudi::Snapshot& table) {
  return std::ranges::any_of(table.timeline().instants(), [](const hudi::Instant& instant) {
    return instant.action == hudi::action::kClean && !instant.is_completed();
  });
}

}  // namespace

MetadataSurvey::MetadataSurvey(const hudi::Snapshot& table, Findings& findings) : table_(table), findings_(findings) {
  if (hudi::MetadataPartitions(table).empty()) return;
  Trying(kind::kFileList, hudi::kFilesPartition, [&] { metadata_.emplace(table); });
  if (!metadata_ || hudi::RecordIndexName(table).empty()) return;
  Trying(kind::kRecordIndex, hudi::kRecordIndexPartition, [&] { index_.emplace(*metadata_); });
}

void MetadataSurvey::Trying(const char* kind, const char* partition, const std::function<void()>& survey) {
  try {
    survey();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kUnsupported) throw;
    findings_.Add(kind, FolderOf(partition), [&] { return error.what(); });
  }
}

void MetadataSurvey::CheckFileList() {
  if (!metadata_) return;
  Trying(kind::kFileList, hudi::kFilesPartition, [&] {
    const auto report = [&](const std::string& path, std::string_view fault) {
      findings_.Add(kind::kFileList, FolderOf(hudi::kFilesPartition),
                    [&] { return fmt::format("{} {}", path, fault); });
    };
    std::map<std::string, int64_t> listed = hudi::ListedFiles(*metadata_);
    for (const auto& [path, size] : hudi::StoredFiles(table_)) {
      const auto entry = listed.extract(path);
      if (entry.empty()) {
        report(path, "is not listed, so Spark does not see it");
      } else if (entry.mapped() != size) {
        report(path, fmt::format("is listed with {} bytes, and has {}", entry.mapped(), size));
      }
    }
    if (IsBeingCleaned(table_)) return;
    for (const auto& [path, size] : listed) {
      if (!table_.storage().Exists(path)) report(path, "is listed, and does not exist");
    }
  });
}

void MetadataSurvey::CheckRecordIndex(const std::string& scope, const StoredKeys& stored) {
  if (!index_) return;
  checked_scopes_.insert(scope);
  Trying(kind::kRecordIndex, hudi::kRecordIndexPartition, [&] { CheckShards(index_->ShardsOf(scope), stored); });
}

void MetadataSurvey::CheckOtherScopes() {
  if (!index_) return;
  for (const auto& [scope, shards] : index_->shards()) {
    if (!checked_scopes_.contains(scope)) CheckRecordIndex(scope, StoredKeys({}));
  }
}

/// Spark reads the entries and we read the key directories, so each key must be found both ways.
void MetadataSurvey::CheckShards(std::span<const FileSlice> shards, const StoredKeys& stored) {
  const auto report = [&](std::string_view key, std::string_view fault) {
    findings_.Add(kind::kRecordIndex, FolderOf(hudi::kRecordIndexPartition),
                  [&] { return fmt::format("the key '{}' {}", key, fault); });
  };
  std::vector<std::vector<std::string_view>> by_shard(shards.size());
  for (size_t id = 0; id < stored.keys().size() && !shards.empty(); ++id) {
    by_shard[hudi::ShardOf(stored.keys()[id], shards.size())].push_back(stored.keys()[id]);
  }
  std::vector<uint8_t> times_found(stored.keys().size());
  for (size_t shard = 0; shard < shards.size(); ++shard) {
    const std::vector<hudi::Layer> layers = metadata_->OpenLayers(shards[shard]);
    std::vector<hudi::KeyPlace> places;
    hudi::ScanShard(layers, places, [&](std::string_view key, int32_t place) {
      const int32_t id = stored.Find(key);
      if (id == KeyTable::kAbsent) return report(key, "has an entry, and is not in the table");
      if (stored.IsIn(id, places[place].group) && hudi::ShardOf(key, shards.size()) == shard) ++times_found[id];
    });
    for (const auto& [group, found] : hudi::LookUpInShard(layers, by_shard[shard])) {
      for (const int64_t i : found) {
        if (const int32_t id = stored.Find(by_shard[shard][i]); stored.IsIn(id, group)) ++times_found[id];
      }
    }
  }
  for (int32_t id = 0; id < std::ssize(times_found); ++id) {
    if (times_found[id] < 2) report(stored.keys()[id], "has no entry that leads to " + stored.FirstHolder(id).path());
  }
}

}  // namespace lakedex::check
