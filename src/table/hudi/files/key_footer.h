#pragma once

#include <optional>
#include <span>
#include <string>

#include "format/parquet/file.h"
#include "table/hudi/files/bloom_filter.h"

/// What Hudi keeps in a base file's footer about its record keys: their range and a bloom filter.
namespace lakedex::hudi {

struct KeyRange {
  static std::optional<KeyRange> Read(const pq::KeyValues& footer);
  /// Hudi's writers order keys in two ways, so a key is ruled out only if it is outside the range in both.
  bool MayContain(std::string_view key) const;

  std::string min;
  std::string max;
};

/// A bloom filter as a footer and the metadata table hold it.
struct StoredFilter {
  /// Its text is empty if the footer has none.
  static StoredFilter Of(const pq::KeyValues& footer);

  std::string type = "DYNAMIC_V0";
  std::string text;
};

bool HasKeyFilter(const pq::KeyValues& footer);
std::optional<BloomFilter> ReadKeyFilter(const pq::KeyValues& footer);

void EraseKeyFooter(pq::KeyValues& footer);

/// Builds the footer entries.
class KeyFooter {
 public:
  explicit KeyFooter(BloomFilter filter, std::optional<KeyRange> range = {})
      : filter_(std::move(filter)), range_(std::move(range)) {}

  void Add(std::span<const std::string_view> keys);
  void WriteTo(pq::KeyValues& footer) const;

 private:
  BloomFilter filter_;
  std::optional<KeyRange> range_;
};

}  // namespace lakedex::hudi
