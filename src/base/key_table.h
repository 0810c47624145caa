#pragma once

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstdint>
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
  int32_t Add(std::string_view key) {
    const uint32_t hash = Hash(key);
    Slot& slot = slots_[Probe(key, hash)];
    if (slot.id != kAbsent) return slot.id;
    const auto id = static_cast<int32_t>(keys_.size());
    slot = {.hash = hash, .id = id};
    keys_.push_back(key);
    if (keys_.size() * 2 > slots_.size()) Grow();
    return id;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t id = kAbsent;
  };

  /// Most probes miss, and a miss is quickest on an empty slot; so a table is sparse while it still fits the cache.
  static size_t SlotsFor(size_t keys) {
    constexpr size_t kCachedSlots = size_t{1} << 16;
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
