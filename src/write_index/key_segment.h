#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/storage.h"

/// A file of the key index. It says where each key is in the data files that it names, and since those never change,
/// it is never out of date. The layout is in docs/key-index-format.md.
namespace lakedex {

struct KeyEntry {
  static KeyEntry Of(std::string_view key, uint64_t seed);

  uint64_t hash = 0;  ///< With `more_hash`, 96 bits of it stand for the key.
  uint32_t more_hash = 0;
  uint32_t row = 0;  ///< It counts through all files of the segment.
  int64_t ordering = 0;
};
static_assert(sizeof(KeyEntry) == 24);

struct KeyedFile {
  std::string name;
  int64_t rows = 0;
  bool has_ordering = false;  ///< The entries of its rows have their precombine values.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyedFile, name, rows, has_ordering)

struct SegmentHeader {
  int64_t rows() const;

  std::string key;       ///< Tells the key's columns and their types from any others.
  std::string ordering;  ///< The same for the precombine column.
  std::vector<KeyedFile> files;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SegmentHeader, key, ordering, files)

inline constexpr int64_t kMaxSegmentRows = UINT32_MAX;

/// Thread-safe. Whatever reads throws if the file is damaged.
class KeySegment {
 public:
  explicit KeySegment(std::shared_ptr<InputFile> file);

  const SegmentHeader& header() const { return header_; }
  /// The number of the file that has the entry's row, and the row's position there.
  std::pair<size_t, int64_t> PlaceOf(const KeyEntry& entry) const;

  /// The entries with the keys of `wanted`, which ascend by their hashes; each after the `row` of the one that it has
  /// the key of.
  std::vector<std::pair<uint32_t, KeyEntry>> Find(std::span<const KeyEntry> wanted) const;
  /// The entries whose hashes start with the `bits` of `prefix`.
  std::vector<KeyEntry> Read(uint64_t prefix, int bits) const;

 private:
  using BucketVisitor = std::function<void(uint64_t bucket, std::span<const KeyEntry> entries)>;

  void VisitBuckets(std::span<const uint64_t> buckets, const BucketVisitor& visit) const;

  std::shared_ptr<InputFile> file_;
  SegmentHeader header_;
  std::vector<int64_t> first_rows_ = {0};  ///< Of each file, and then the count of all rows.
  int bits_ = 0;
};

/// The first `bits` of a hash.
inline uint64_t PrefixOf(uint64_t hash, int bits) { return bits == 0 ? 0 : hash >> (64 - bits); }

/// Writes an entry for each row of the header's files. `part(prefix, bits)` gives those whose hashes start so, in any
/// order; with more rows than `held_rows` there are several parts.
void WriteKeySegment(OutputFile& out, const SegmentHeader& header, int64_t held_rows,
                     const std::function<std::vector<KeyEntry>(uint64_t prefix, int bits)>& part);

}  // namespace lakedex
