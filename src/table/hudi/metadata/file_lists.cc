#include "table/hudi/metadata/file_lists.h"

#include "base/errors.h"
#include "source/file_slices.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/metadata/index_definitions.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kRootPartition = ".";

}  // namespace

void AddToFileLists(FileLists& lists, std::string_view path, std::optional<int64_t> size_bytes) {
  const std::string partition(ParentOf(path).empty() ? kRootPartition : ParentOf(path));
  if (size_bytes) lists[std::string(kAllPartitionsKey)][partition] = 0;
  lists[partition][std::string(NameOf(path))] = size_bytes;
}

FileLists MergeFileLists(std::span<const Layer> layers) {
  FileLists lists;
  for (const Layer& layer : layers) {
    if (!layer.records) {
      std::vector<std::string_view> keys;
      AppendViews(*layer.deleted, keys);
      for (const std::string_view key : keys) lists.erase(std::string(key));
      continue;
    }
    Reading(layer.location, [&] {
      const RecordDecoder decoder(layer.records->info());
      layer.records->Scan([&](std::string_view key, std::string_view value) {
        ListChanges& list = lists[std::string(key)];
        for (const auto& [name, size] : decoder.DecodeListChanges(value)) {
          if (size) {
            list[name] = std::max(list[name], size);
          } else {
            list.erase(name);
          }
        }
      });
    });
  }
  return lists;
}

std::map<std::string, int64_t> ListedFiles(const MetadataTable& table) {
  FileLists lists;
  for (const FileGroup& group : table.Groups(kFilesPartition)) {
    lists.merge(MergeFileLists(table.OpenLayers(group.slices.back())));
  }
  std::map<std::string, int64_t> files;
  for (const auto& [partition, unused] : lists[std::string(kAllPartitionsKey)]) {
    for (const auto& [name, size] : lists[partition]) {
      files[JoinPath(partition == kRootPartition ? "" : partition, name)] = size.value_or(0);
    }
  }
  return files;
}

std::map<std::string, int64_t> StoredFiles(const Snapshot& table) {
  std::map<std::string, int64_t> files;
  for (const std::string& partition : table.Partitions()) {
    for (const auto& [file_id, log] : table.config().IsOn(property::kChangeLogs)
                                          ? ListChangeLogs(table.storage(), partition)
                                          : std::multimap<std::string, DataFile>()) {
      if (table.IsVisible(log.instant)) files[log.path] = log.size_bytes;
    }
    for (const FileGroup& group : table.StoredGroups(partition)) {
      for (const FileSlice& slice : group.slices) {
        for (const DataFile& file : FilesOf(slice)) files[file.path] = file.size_bytes;
      }
    }
  }
  return files;
}

}  // namespace lakedex::hudi
