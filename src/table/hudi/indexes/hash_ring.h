#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

inline constexpr std::string_view kRingFolder = ".hoodie/.bucket_index/consistent_hashing_metadata";

/// The buckets of one partition under consistent hashing. Each resize stores a new ring, named after its instant.
struct HashRing {
  /// It owns the hashes above the node before it, up to its own value.
  struct Node {
    std::string file_id() const { return file_id_prefix + "-0"; }

    int32_t value = 0;
    std::string file_id_prefix;
  };

  /// The same for every writer, so that they need not agree on who makes it.
  static HashRing First(const std::string& partition, int32_t buckets);
  /// The ring in force; absent if the partition has none yet.
  static std::optional<HashRing> Load(const Snapshot& table, const std::string& partition);
  static std::string PathOf(std::string_view partition, std::string_view instant);

  std::string path() const { return PathOf(partition, instant); }
  /// An empty file here says that the ring is in force, even after its instant has left the timeline.
  std::string commit_marker_path() const;
  std::string Serialize() const;

  size_t OwnerOf(int32_t hash) const;
  /// The value halfway through a node's hashes; absent if it has too few to share.
  std::optional<int32_t> MiddleOf(size_t node) const;

  std::string partition;
  std::string instant;
  int64_t sequence = 0;
  std::vector<Node> nodes;  ///< By value; never empty.
};

}  // namespace lakedex::hudi
