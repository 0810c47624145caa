#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lakedex/file_group.h"
#include "table/hudi/timeline/timeline.h"

namespace lakedex::hudi {

/// The folders that hold a partition marker, sorted. As in Hudi, nothing below a partition is looked at.
std::vector<std::string> ListPartitions(const Storage& table);
bool IsPartition(const Storage& table, std::string_view folder);

/// Sorts a partition's files into groups and slices, leaving out those whose instant is not `visible`.
std::vector<FileGroup> ListFileGroups(const Storage& table, const Timeline& timeline, const std::string& partition,
                                      const std::function<bool(const std::string& instant)>& visible);

/// Whether the newest slice of the group `file_id` holds all of the file that `stat` describes, or has a base file
/// later than `instant`. `groups` are as ListFileGroups() gives them.
bool IsPresentOrSuperseded(const std::vector<FileGroup>& groups, const std::string& file_id, const std::string& instant,
                           const FileChange& stat);

/// The change logs in a partition, whether committed or not, each under the file id of its group.
std::multimap<std::string, DataFile> ListChangeLogs(const Storage& table, const std::string& partition);

}  // namespace lakedex::hudi
