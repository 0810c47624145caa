#include "table/hudi/indexes/hash_ring.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include <utility>
#include "base/bytes.h"
#include "base/digest.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/random.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kRingSuffix = ".hashing_meta";
constexpr std::string_view kCommitSuffix = ".commit";
constexpr std::string_view kFirstInstant = "00000000000000";
constexpr int64_t kMaxHash = INT32_MAX;

HashRing Parse(std::string_view text, const std::string& partition, const std::string& instant) {
  const auto json = ParseJson(text);
  HashRing ring = {partition, instant, json.at("seqNo").get<int64_t>()};
  for (const auto& node : json.at("nodes")) {
    ring.nodes.push_back({node.at("value").get<int32_t>(), node.at("fileIdPrefix").get<std::string>()});
    if (ring.nodes.back().file_id_prefix.find_first_of("/._") != std::string::npos)
      Fail(ErrorKind::kCorrupt, "a bucket has no valid file id");
  }
  if (ring.nodes.empty()) Fail(ErrorKind::kCorrupt, "it has no buckets");
  std::ranges::sort(ring.nodes, {}, &HashRing::Node::value);
  return ring;
}

bool Covers(const HashRing& ring, const std::vector<FileSlice>& slices) {
  return std::ranges::all_of(slices, [&](const FileSlice& slice) {
    return std::ranges::count(ring.nodes, slice.file_id, &HashRing::Node::file_id) > 0;
  });
}

}  // namespace

HashRing HashRing::First(const std::string& partition, int32_t buckets) {
  HashRing ring = {partition, std::string(kFirstInstant)};
  const int64_t step = (kMaxHash + buckets - 1) / buckets;
  for (int64_t node = 1, previous = 0; node <= buckets; ++node) {
    const int64_t value = std::min(node * step, kMaxHash);
    std::string name;
    PutBigEndian(name, std::exchange(previous, value));
    PutBigEndian(name, value);
    ring.nodes.push_back({static_cast<int32_t>(value), MakeUuid(Md5(name + partition), 3)});
  }
  return ring;
}

std::optional<HashRing> HashRing::Load(const Snapshot& table, const std::string& partition) {
  const Storage& storage = table.storage();
  const std::vector<FileSlice> slices = table.Slices(partition);
  const std::vector<std::string> names = storage.ListNames(JoinPath(kRingFolder, partition));
  for (const std::string& name : std::views::reverse(names)) {
    if (!name.ends_with(kRingSuffix)) continue;
    const std::string instant = name.substr(0, name.size() - kRingSuffix.size());
    const bool is_marked =
        instant == kFirstInstant || std::ranges::binary_search(names, instant + std::string(kCommitSuffix));
    if (!is_marked && !table.IsCommitted(instant)) continue;
    // An archived instant may have been a failure, so the file groups have the last word.
    const std::string path = PathOf(partition, instant);
    HashRing ring = Reading(storage.Locate(path), [&] { return Parse(storage.Read(path), partition, instant); });
    if (Covers(ring, slices)) return ring;
  }
  if (slices.empty()) return std::nullopt;
  Reject(
      "cannot use the consistent-hashing bucket index on {}: no ring in {} fits the file groups of the partition '{}'. "
      "Give the index that the table was written with.",
      table.location(), kRingFolder, partition);
}

std::string HashRing::PathOf(std::string_view partition, std::string_view instant) {
  return fmt::format("{}/{}{}", JoinPath(kRingFolder, partition), instant, kRingSuffix);
}

std::string HashRing::commit_marker_path() const {
  return fmt::format("{}/{}{}", ParentOf(path()), instant, kCommitSuffix);
}

std::string HashRing::Serialize() const {
  nlohmann::json json = {{"version", 0},
                         {"partitionPath", partition},
                         {"instant", instant},
                         {"numBuckets", nodes.size()},
                         {"seqNo", sequence}};
  for (const Node& node : nodes)
    json["nodes"].push_back({{"value", node.value}, {"fileIdPrefix", node.file_id_prefix}, {"tag", "NORMAL"}});
  return json.dump(2);
}

size_t HashRing::OwnerOf(int32_t hash) const {
  return (std::ranges::lower_bound(nodes, hash, {}, &Node::value) - nodes.begin()) % nodes.size();
}

std::optional<int32_t> HashRing::MiddleOf(size_t node) const {
  const int64_t value = nodes[node].value;
  const int64_t previous = nodes[(node + nodes.size() - 1) % nodes.size()].value;
  const int64_t middle = (previous + value + (previous < value ? 0 : kMaxHash + 1)) >> 1 & kMaxHash;
  return middle == previous || middle == value ? std::nullopt : std::optional(static_cast<int32_t>(middle));
}

}  // namespace lakedex::hudi
