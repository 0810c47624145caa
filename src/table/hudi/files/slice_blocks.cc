#include "table/hudi/files/slice_blocks.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "storage/prefetch.h"

namespace lakedex::hudi {
namespace {

/// A failed task of a commit that succeeded may leave a file that the commit does not name.
bool IsCommitted(const Timeline& timeline, const DataFile& log, int64_t offset) {
  // Once it is archived, nothing says otherwise; but in version 6 a name does not tell who wrote the log.
  if (!timeline.is_version_6() && timeline.FindCommit(log.instant) == nullptr) return true;
  return std::ranges::any_of(timeline.commits(), [&](const Instant& commit) {
    return commit.time >= log.instant && std::ranges::any_of(timeline.ReadCommit(commit).stats, [&](const auto& stat) {
             return stat.path == log.path && offset < stat.size_bytes;
           });
  });
}

/// Groups the blocks by instant. Those of a log compaction take the place of the latest instant that they replace.
std::vector<LogBlock> InMergeOrder(std::vector<LogBlock> blocks) {
  std::vector<std::string> instants;
  std::map<std::string, std::vector<LogBlock>> by_instant;
  for (LogBlock& block : blocks) {
    const auto [group, is_new] = by_instant.try_emplace(std::string(block.instant()));
    if (is_new) instants.push_back(group->first);
    group->second.push_back(std::move(block));
  }
  std::map<std::string, std::string> replacement;
  std::set<std::string> placed;
  std::vector<std::string> latest_first;
  for (const std::string& instant : std::views::reverse(instants)) {
    const std::string stand_in = replacement.contains(instant) ? replacement[instant] : instant;
    bool replaces_some = false;
    for (const std::string& old : SplitList(by_instant[instant].front().Header(HeaderKey::kCompactedInstants))) {
      replacement[old] = stand_in;
      replaces_some |= old != instant && by_instant.contains(old);
    }
    if (!replaces_some && placed.insert(stand_in).second) latest_first.push_back(stand_in);
  }
  std::vector<LogBlock> ordered;
  for (const std::string& instant : std::views::reverse(latest_first)) {
    std::ranges::move(by_instant[instant], std::back_inserter(ordered));
  }
  return ordered;
}

}  // namespace

std::vector<LogBlock> ReadSliceBlocks(const Storage& table, const Timeline& timeline, const FileSlice& slice,
                                      const std::function<bool(std::string_view)>& accepts) {
  std::vector<std::string> paths;
  for (const DataFile& log : slice.logs) paths.push_back(log.path);
  const auto fetched = PrefetchFiles(table, paths);
  std::vector<LogBlock> blocks;
  for (const DataFile& log : slice.logs) {
    const auto is_committed = [&](int64_t offset) { return IsCommitted(timeline, log, offset); };
    for (LogBlock& block : ReadLogFile(table, log.path, is_committed)) {
      if (block.type != BlockType::kCommand) {
        if (accepts(block.instant())) blocks.push_back(std::move(block));
        continue;
      }
      if (block.Header(HeaderKey::kCommand) != "0") {
        Fail(ErrorKind::kUnsupported, "{} holds the unknown command '{}'. Compact the table with Spark.",
             block.location, block.Header(HeaderKey::kCommand));
      }
      std::erase_if(blocks,
                    [&](const LogBlock& old) { return old.instant() == block.Header(HeaderKey::kTargetInstant); });
    }
  }
  return InMergeOrder(std::move(blocks));
}

}  // namespace lakedex::hudi
