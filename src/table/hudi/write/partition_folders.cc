#include "table/hudi/write/partition_folders.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "source/hive_partitions.h"
#include "storage/locations.h"
#include "table/hudi/files/listing.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kEncodeAdvice =
    "Change the value, or create the table with hoodie.datasource.write.partitionpath.urlencode=true.";

std::vector<std::string> UnescapedNames(std::string_view path) {
  std::vector<std::string> names;
  for (const std::string_view name : Split(path, '/')) names.push_back(hive::UnescapePartitionValue(name));
  return names;
}

/// Why a folder cannot have this name, and what to do; empty if it can.
std::string FaultOfName(std::string_view name) {
  constexpr size_t kMaxNameBytes = 255;
  if (name.size() > kMaxNameBytes) return "a folder's name may have 255 bytes at most. Shorten the value.";
  if (name == "." || name == ".." || name.starts_with(kMetaFolder) || name == kLakedexFolder || name == "_delta_log") {
    return fmt::format("the name '{}' is reserved. Change the value, or create the table with hive-style partitioning.",
                       name);
  }
  if (name.empty()) return fmt::format("a folder needs a name. {}", kEncodeAdvice);
  const bool has_control = std::ranges::any_of(name, [](char c) { return static_cast<uint8_t>(c) < ' '; });
  return has_control ? fmt::format("it holds a control character. {}", kEncodeAdvice) : "";
}

/// Readers do not look for partitions inside a partition.
std::optional<std::string> NestedWith(const Storage& table, const std::string& path,
                                      const std::set<std::string_view>& others) {
  if (IsPartition(table, path)) return std::nullopt;
  for (std::string_view above = ParentOf(path); !above.empty(); above = ParentOf(above)) {
    if (others.contains(above) || IsPartition(table, above)) return std::string(above);
  }
  const std::vector<std::string> below = ListPartitions(*table.Child(path));
  // A rival may have made this very partition just now.
  return below.empty() || below[0].empty() ? std::nullopt : std::optional(JoinPath(path, below[0]));
}

}  // namespace

void ReuseStoredFolders(const Snapshot& table, std::vector<PartitionRows>& partitions) {
  if (!table.config().IsOn(property::kUrlEncode)) return;
  std::optional<std::map<std::vector<std::string>, std::string>> stored;
  for (PartitionRows& partition : partitions) {
    const bool is_plain = std::ranges::all_of(partition.partition, [](char c) {
      return std::isalnum(static_cast<uint8_t>(c)) != 0 || std::string_view("-_=/").find(c) != std::string_view::npos;
    });
    if (is_plain || IsPartition(table.storage(), partition.partition)) continue;
    if (!stored) {
      stored.emplace();
      for (const std::string& path : table.Partitions()) stored->emplace(UnescapedNames(path), path);
    }
    if (const auto found = stored->find(UnescapedNames(partition.partition)); found != stored->end())
      partition.partition = found->second;
  }
}

void CheckPartitionFolders(const Snapshot& table, const std::vector<PartitionRows>& partitions) {
  std::set<std::string_view> paths;
  for (const PartitionRows& partition : partitions) paths.insert(partition.partition);
  for (const auto& [path, rows] : partitions) {
    if (path.empty()) continue;
    std::string fault;
    for (const std::string_view name : Split(path, '/')) {
      if (fault.empty()) fault = FaultOfName(name);
    }
    if (const auto other = fault.empty() ? NestedWith(table.storage(), path, paths) : std::nullopt) {
      fault = fmt::format("of it and the partition '{}', one would hide the other. {}", *other, kEncodeAdvice);
    }
    if (fault.empty()) continue;
    Reject("{}column '{}' gives the partition '{:.300}', which cannot be a folder: {}",
           rows.empty() ? "" : fmt::format("row {}: ", rows[0] + 1), Join(table.config().partition_fields(), "', '"),
           path, fault);
  }
}

}  // namespace lakedex::hudi
