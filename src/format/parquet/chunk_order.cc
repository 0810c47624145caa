#include "format/parquet/chunk_order.h"

#include <arrow/buffer.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace lakedex::pq {
namespace {

int64_t StoredBytes(const Chunk& chunk) {
  if (const auto* copied = std::get_if<CopiedChunk>(&chunk)) return RangeOf(*copied->chunk).length;
  int64_t bytes = 0;
  for (const Page& page : std::get<BuiltChunk>(chunk).pages) bytes += page.bytes->size();
  return bytes;
}

/// The least and the greatest of the pages' bounds, as bytes. They are equal if the chunk has none.
std::pair<std::string_view, std::string_view> OuterBounds(const BuiltChunk& chunk) {
  std::optional<std::pair<std::string_view, std::string_view>> bounds;
  for (const Statistics& page : chunk.statistics) {
    if (!page.has_values) continue;
    if (!bounds) bounds.emplace(page.min, page.max);
    bounds->first = std::min<std::string_view>(bounds->first, page.min);
    bounds->second = std::max<std::string_view>(bounds->second, page.max);
  }
  return bounds.value_or(std::pair<std::string_view, std::string_view>());
}

/// The built chunks that seem to hold the same values as another, as a record key and its source column do. No update
/// changes those two.
std::vector<size_t> FindTwins(std::span<const Chunk> chunks) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<size_t>> by_bounds;
  for (size_t leaf = 0; leaf < chunks.size(); ++leaf) {
    const auto* built = std::get_if<BuiltChunk>(&chunks[leaf]);
    if (built != nullptr && !built->dictionary_page) by_bounds[OuterBounds(*built)].push_back(leaf);
  }
  std::vector<size_t> twins;
  for (const auto& [bounds, leaves] : by_bounds) {
    if (leaves.size() > 1 && bounds.first != bounds.second) twins.insert(twins.end(), leaves.begin(), leaves.end());
  }
  return twins;
}

}  // namespace

std::vector<size_t> OrderChunks(std::span<const Chunk> chunks, int64_t least_copy_bytes) {
  std::vector<size_t> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  if (least_copy_bytes == 0 || chunks.empty()) return order;

  // Built chunks have the rank 0, twins 1, and copied chunks their offset in the source, which is at least 4.
  std::vector<int64_t> ranks(chunks.size());
  for (const size_t leaf : FindTwins(chunks)) ranks[leaf] = 1;
  int64_t movable_bytes = 0;
  for (const size_t leaf : order) {
    if (const auto* copied = std::get_if<CopiedChunk>(&chunks[leaf])) ranks[leaf] = RangeOf(*copied->chunk).offset;
    if (ranks[leaf] > 0) movable_bytes += std::min(StoredBytes(chunks[leaf]), least_copy_bytes);
  }
  if (movable_bytes >= least_copy_bytes)
    std::ranges::stable_sort(order.begin() + 1, order.end(), {}, [&](size_t leaf) { return ranks[leaf]; });
  return order;
}

}  // namespace lakedex::pq
