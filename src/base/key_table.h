#pragma once

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace lakedex {

/// Numbers distinct byte strings 0, 1, 2... in the order they are added. It does not own them.
class KeyTable {
 public:
  static constexpr int32_t kAbsent = -1;

  explicit KeyTable(size_t expected_keys = 0) : slots_(SlotsFor(expected_keys)) { keys_.reserve(expected_keys); }

  size_t size() const { return keys_.size(); }
  const std::vector<std::string_view>& keys() const { return keys_; }

  int32_t Find(std::string_view key) const { return slots_[Probe(key, Hash(key))].id; }

  /// The key's number, which is the old size() if the key is new.
  int32_t Add(std::string_view key) { return Add(key, Hash(key)); }

  /// Calls `visit(i, Find(keys[i]))` for each. In a table that exceeds the cache, this is several times as fast.
  template <typename Visitor>
  void FindEach(std::span<const std::string_view> keys, const Visitor& visit) const {
    InBlocks(
        keys.size(), [&](size_t i) { return keys[i]; },
        [&](size_t i, uint32_t hash) { visit(i, slots_[Probe(keys[i], hash)].id); });
  }

  /// The same for `visit(row, Add(keys[row]))`.
  template <typename Visitor>
  void AddEach(std::span<const std::string_view> keys, std::span<const int64_t> rows, const Visitor& visit) {
    InBlocks(
        rows.size(), [&](size_t i) { return keys[rows[i]]; },
        [&](size_t i, uint32_t hash) { visit(rows[i], Add(keys[rows[i]], hash)); });
  }

 private:
  static constexpr size_t kCachedSlots = size_t{1} << 16;

  struct Slot {
    uint32_t hash = 0;
    int32_t id = kAbsent;
  };

  /// Most probes miss, and a miss is quickest on an empty slot; so a table is sparse while it still fits the cache.
  static size_t SlotsFor(size_t keys) {
    return std::bit_ceil(std::max(std::clamp<size_t>(keys * 32, 64, kCachedSlots), keys * 2));
  }

  static uint32_t Hash(std::string_view key) {
    if (key.size() != sizeof(uint64_t)) return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
    const auto word = Load<uint64_t>(key.data());
    return static_cast<uint32_t>(((word ^ word >> 32) * 0x9e3779b97f4a7c15) >> 32);
  }

  static bool Equal(std::string_view a, std::string_view b) {
    if (a.size() == sizeof(uint64_t) && b.size() == a.size())
      return Load<uint64_t>(a.data()) == Load<uint64_t>(b.data());
    return a == b;
  }

  size_t Probe(std::string_view key, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].id != kAbsent && !(slots_[at].hash == hash && Equal(keys_[slots_[at].id], key))) {
      at = (at + 1) & mask;
    }
    return at;
  }

  /// A probe that hits waits for memory three times. This makes those waits for a block of keys overlap.
  template <typename KeyAt, typename Prober>
  void InBlocks(size_t count, const KeyAt& key_at, const Prober& probe) const {
    constexpr size_t kBlock = 64;
    std::array<uint32_t, kBlock> block{};
    for (size_t first = 0; first < count; first += kBlock) {
      const std::span hashes(block.data(), std::min(kBlock, count - first));
      for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = Hash(key_at(first + i));
      if (slots_.size() > kCachedSlots) Prefetch(hashes);
      for (size_t i = 0; i < hashes.size(); ++i) probe(first + i, hashes[i]);
    }
  }

  void Prefetch(std::span<const uint32_t> hashes) const {
    const auto slot_of = [&](uint32_t hash) -> const Slot& { return slots_[hash & (slots_.size() - 1)]; };
    const auto is_hit = [&](uint32_t hash) { return slot_of(hash).hash == hash && slot_of(hash).id != kAbsent; };
    for (const uint32_t hash : hashes) __builtin_prefetch(&slot_of(hash));
    for (const uint32_t hash : hashes) {
      if (is_hit(hash)) __builtin_prefetch(&keys_[slot_of(hash).id]);
    }
    for (const uint32_t hash : hashes) {
      if (is_hit(hash)) __builtin_prefetch(keys_[slot_of(hash).id].data());
    }
  }

  int32_t Add(std::string_view key, uint32_t hash) {
    Slot& slot = slots_[Probe(key, hash)];
    if (slot.id != kAbsent) return slot.id;
    const auto id = static_cast<int32_t>(keys_.size());
    slot = {.hash = hash, .id = id};
    keys_.push_back(key);
    if (keys_.size() * 2 > slots_.size()) Grow();
    return id;
  }

  void Grow() {
    std::vector<Slot> grown(SlotsFor(keys_.size() * 2));
    const size_t mask = grown.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.id == kAbsent) continue;
      size_t at = slot.hash & mask;
      while (grown[at].id != kAbsent) at = (at + 1) & mask;
      grown[at] = slot;
    }
    slots_ = std::move(grown);
  }

  std::vector<Slot> slots_;
  std::vector<std::string_view> keys_;
};

}  // namespace lakedex
