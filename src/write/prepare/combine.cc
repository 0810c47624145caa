#include "write/prepare/combine.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/key_table.h"
#include "base/parallel.h"

namespace lakedex {
namespace {

/// Calls `visit` on all cores with the listed rows, in shares that have no key in common. A share keeps the order of
/// the rows with one key.
void ForEachShare(const KeyBatch& batch, bool across_partitions,
                  const std::function<void(std::span<const int64_t>)>& visit) {
  if (!across_partitions && batch.partitions.size() > 1) {
    return ParallelFor(batch.partitions.size(), [&](size_t i) { visit(batch.partitions[i].rows); });
  }
  constexpr size_t kRowsPerShare = 1 << 17;
  std::vector<bool> is_listed(batch.keys.size());
  for (const PartitionRows& partition : batch.partitions) {
    for (const int64_t row : partition.rows) is_listed[row] = true;
  }
  std::vector<std::vector<int64_t>> shares(std::bit_ceil(batch.keys.size() / kRowsPerShare + 1));
  for (int64_t row = 0; const std::string_view key : batch.keys) {
    if (is_listed[row]) shares[XXH3_64bits(key.data(), key.size()) >> 32 & (shares.size() - 1)].push_back(row);
    ++row;
  }
  ParallelFor(shares.size(), [&](size_t i) { visit(shares[i]); });
}

/// The rows whose key may also be that of another of them, in their order. Most batches have few repeats, and two
/// bitmaps fit the cache where a table of all keys does not.
std::vector<int64_t> RowsThatMayRepeat(std::span<const std::string_view> keys, std::span<const int64_t> rows) {
  const size_t bits = std::bit_ceil(std::min<size_t>(rows.size() * 8, UINT32_MAX));
  std::vector<uint32_t> hashes(rows.size());
  for (size_t i = 0; i < rows.size(); ++i)
    hashes[i] = XXH3_64bits(keys[rows[i]].data(), keys[rows[i]].size()) & (bits - 1);
  std::vector<bool> is_seen(bits);
  std::vector<bool> is_seen_again(bits);
  for (const uint32_t hash : hashes) {
    if (is_seen[hash]) is_seen_again[hash] = true;
    is_seen[hash] = true;
  }
  std::vector<int64_t> suspects;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (is_seen_again[hashes[i]]) suspects.push_back(rows[i]);
  }
  return suspects;
}

/// Calls `meet(row, best)` for each row whose key an earlier one has. `best` starts as the first, and may be changed.
template <typename Function>
void ForEachRepeat(const KeyBatch& batch, bool across_partitions, const Function& meet) {
  ForEachShare(batch, across_partitions, [&](std::span<const int64_t> share) {
    const std::vector<int64_t> rows = RowsThatMayRepeat(batch.keys, share);
    KeyTable keys(rows.size());
    std::vector<int64_t> best;
    best.reserve(rows.size());
    keys.AddEach(batch.keys, rows,
                 [&](int64_t row, size_t id) { id == best.size() ? best.push_back(row) : meet(row, best[id]); });
  });
}

template <typename Predicate>
void Unlist(KeyBatch& batch, const Predicate& goes) {
  for (PartitionRows& partition : batch.partitions) std::erase_if(partition.rows, goes);
  std::erase_if(batch.partitions, [](const PartitionRows& partition) { return partition.rows.empty(); });
}

}  // namespace

void Combine(Batch& batch, bool across_partitions) {
  std::vector<uint8_t> has_lost(batch.keys.keys.size());
  ForEachRepeat(batch.keys, across_partitions, [&](int64_t row, int64_t& best) {
    has_lost[batch.combining.Replaces(row, batch.combining, best) ? std::exchange(best, row) : row] = 1;
  });
  Unlist(batch.keys, [&](int64_t row) { return has_lost[row] != 0; });
}

std::optional<int64_t> CombineAddressed(Batch& batch, bool across_partitions) {
  std::vector<uint8_t> has_lost(batch.keys.keys.size());
  std::vector<int64_t> tied_with(has_lost.size(), -1);
  const auto meet = [&](int64_t row, int64_t& best) {
    const bool wins = !batch.combining.Replaces(best, batch.combining, row);
    if (wins && tied_with[best] >= 0) has_lost[std::exchange(tied_with[best], -1)] = 1;
    const bool ties = !wins && tied_with[best] < 0 && batch.combining.Replaces(row, batch.combining, best);
    ties ? void(tied_with[best] = row) : void(has_lost[wins ? std::exchange(best, row) : row] = 1);
  };
  for (const bool by_address : {true, false}) {
    KeyBatch rivals = batch.keys;
    Unlist(rivals, [&](int64_t row) { return batch.HasAddress(row) != by_address; });
    for (size_t row = 0; by_address && row < rivals.keys.size(); ++row)
      rivals.keys[row] = BytesOf(batch.addresses[row]);
    ForEachRepeat(rivals, across_partitions, meet);
  }
  Unlist(batch.keys, [&](int64_t row) { return has_lost[row] != 0; });
  const auto tied = std::ranges::find_if(tied_with, [](int64_t row) { return row >= 0; });
  return tied == tied_with.end() ? std::nullopt : std::optional(*tied);
}

std::vector<int64_t> FirstRowsOfKeys(const KeyBatch& batch, bool across_partitions) {
  std::vector<int64_t> first_rows = Sequence(std::ssize(batch.keys));
  ForEachRepeat(batch, across_partitions, [&](int64_t row, int64_t first) { first_rows[row] = first; });
  return first_rows;
}

KeyBatch WithFirstRows(KeyBatch batch, std::span<const int64_t> first_rows) {
  Unlist(batch, [&](int64_t row) { return first_rows[row] != row; });
  return batch;
}

}  // namespace lakedex
