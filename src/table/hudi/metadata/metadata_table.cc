#include "table/hudi/metadata/metadata_table.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/option_values.h"
#include "source/file_slices.h"
#include "storage/prefetch.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/files/slice_blocks.h"
#include "table/hudi/files/small_files.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/metadata/index_definitions.h"

namespace lakedex::hudi {
namespace {

TableConfig LoadConfig(const Storage& data, const Storage& folder) {
  const auto fetched = PrefetchFiles(data, SmallFilesOfMetadataTable(data));
  std::optional<TableConfig> config = TableConfig::Load(folder);
  if (!config) Fail(ErrorKind::kCorrupt, "the metadata table in {} is missing. {}", folder.Locate(""), kRepairAdvice);
  return std::move(*config);
}

/// Version 6 makes the times of the metadata table's own instants by adding three digits to a data instant.
std::string_view SuffixOf(std::string_view time) { return time.size() == 20 ? time.substr(17) : ""; }

/// Most commits do not touch a given partition, and looking for its name is far quicker than decoding them.
bool MayTouch(const Timeline& timeline, const Instant& commit, const std::string& partition) {
  return timeline.ReadFile(commit.paths.back()).find(partition + "/") != std::string::npos;
}

/// When the partition was last created, if the timeline shows it. Earlier commits are of one that was dropped.
/// Its marker has the instant that first wrote to it, which is later if there was nothing to fill it with.
std::string BuiltAt(const Storage& folder, const std::string& partition, const Timeline& timeline) {
  const std::string marker = JoinPath(partition, kPartitionMarker);
  const Properties marked = ParseProperties(folder.Exists(marker) ? folder.Read(marker) : "");
  const Instant* first = timeline.FindCommit(TextOption(marked, "commitTime").value_or(""));
  std::string built_at = first != nullptr ? first->completed_at : "";
  for (const Instant& commit : timeline.commits()) {
    if (IsInitialInstant(commit.time) && MayTouch(timeline, commit, partition))
      built_at = std::max(built_at, commit.completed_at);
  }
  return built_at;
}

}  // namespace

bool IsInitialInstant(std::string_view time) {
  constexpr std::string_view kByIndexer = "004";
  return time.starts_with("00000000000000") || SuffixOf(time) >= "010" || SuffixOf(time) == kByIndexer;
}

MetadataTable::MetadataTable(const Snapshot& data)
    : data_(data),
      storage_(data.storage().Child(kMetadataFolder)),
      timeline_(storage_, LoadConfig(data.storage(), *storage_)) {
  if (timeline_.commits().empty()) {
    Fail(ErrorKind::kCorrupt, "the metadata table in {} has no commits. {}", storage_->Locate(""), kRepairAdvice);
  }
  for (const Instant& instant : data_.timeline().instants()) {
    data_horizon_ = std::max({data_horizon_, instant.time, instant.completed_at});
  }
  // Spark uses an initial instant again once it has been archived, so those say nothing of what is archived.
  const auto first = std::ranges::find_if(timeline_.instants(), [](const Instant& instant) {
    return instant.is_write() && !IsInitialInstant(instant.time);
  });
  if (first != timeline_.instants().end()) archived_before_ = first->time;
}

bool MetadataTable::Accepts(std::string_view instant) const {
  const Instant* own = timeline_.Find(instant);
  if (own != nullptr && own->action == action::kCommit) return own->is_completed();
  if (const Instant* paired = data_.timeline().Find(instant); paired != nullptr && !paired->is_completed())
    return false;
  if (own == nullptr) return instant < archived_before_ && data_.IsCommitted(instant);
  return own->is_completed() && (instant <= data_horizon_ || IsInitialInstant(instant) || !SuffixOf(instant).empty());
}

bool MetadataTable::HasLaterBaseFiles() const {
  return std::ranges::any_of(timeline_.commits(), [&](const Instant& commit) {
    return commit.completed_at > data_horizon_ && (commit.action == action::kCommit || IsInitialInstant(commit.time));
  });
}

std::vector<FileGroup> MetadataTable::ListGroups(const std::string& partition) const {
  return ListFileGroups(*storage_, timeline_, partition, [&](const std::string& instant) { return Accepts(instant); });
}

std::vector<FileGroup> MetadataTable::Groups(const std::string& partition) const {
  std::vector<FileGroup> groups = ListGroups(partition);
  CheckComplete(partition, groups);
  return groups;
}

/// A lost file would make its keys look new, and a lost file group would send keys to the wrong shard.
void MetadataTable::CheckComplete(const std::string& partition, const std::vector<FileGroup>& groups) const {
  const std::string built_at = BuiltAt(*storage_, partition, timeline_);
  std::string compacted_at;
  for (const Instant& commit : std::views::reverse(timeline_.commits())) {
    const bool is_compaction = commit.action == action::kCommit;
    if (is_compaction && compacted_at.empty()) compacted_at = commit.time;
    const bool may_have_live_files =
        is_compaction || IsInitialInstant(commit.time) || commit.completed_at > compacted_at;
    if (!may_have_live_files || commit.completed_at < built_at || !Accepts(commit.time)) continue;
    if (!MayTouch(timeline_, commit, partition)) continue;
    size_t files = 0;
    for (const FileChange& stat : timeline_.ReadCommit(commit).stats) {
      if (stat.partition != partition) continue;
      if (!IsPresentOrSuperseded(groups, stat.file_id, commit.time, stat)) {
        Fail(ErrorKind::kCorrupt, "{} is missing or cut short. {}", storage_->Locate(stat.path), kRepairAdvice);
      }
      ++files;
    }
    if (is_compaction && files == groups.size()) return;
  }
}

std::vector<Layer> MetadataTable::OpenLayers(const FileSlice& slice) const {
  std::vector<std::string> paths;
  for (const DataFile& file : FilesOf(slice)) paths.push_back(file.path);
  const auto fetched = PrefetchFiles(*storage_, paths);
  std::vector<Layer> layers;
  if (slice.base) {
    Layer& base = layers.emplace_back(storage_->Locate(slice.base->path));
    Reading(base.location, [&] { base.records.emplace(storage_->Open(slice.base->path), 0, slice.base->size_bytes); });
  }
  const auto accepts = [&](std::string_view instant) { return Accepts(instant); };
  for (const LogBlock& block : ReadSliceBlocks(*storage_, timeline_, slice, accepts)) {
    Layer& layer = layers.emplace_back(block.location);
    if (block.type == BlockType::kDelete) {
      layer.deleted = ReadDeleteBlock(block).keys;
    } else if (block.type == BlockType::kHFileData) {
      Reading(layer.location, [&] { layer.records.emplace(block.file, block.content_offset, block.content_bytes); });
    } else {
      Fail(ErrorKind::kCorrupt, "{} holds records that are not in an HFile. {}", block.location, kRepairAdvice);
    }
  }
  return layers;
}

}  // namespace lakedex::hudi
