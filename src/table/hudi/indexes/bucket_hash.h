#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"
#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {

/// Under the bucket index, a file id starts with its bucket's number.
inline constexpr size_t kBucketDigits = 8;

inline constexpr const char* kBucketCountOption = "hoodie.bucket.index.num.buckets";
inline constexpr const char* kHashFieldsOption = "hoodie.bucket.index.hash.field";
inline constexpr const char* kBucketRulesOption = "hoodie.bucket.index.partition.expressions";
/// Set for one write, if the count is known to hold in these partitions alone. Each ends with a line break.
inline constexpr const char* kKnownPartitionsOption = "lakedex.index.bucket.known.partitions";
inline constexpr int64_t kDefaultBucketCount = 256;

/// Throws if the option's value is out of range.
int32_t BucketCount(const Options& options);

/// Hashes record keys as Hudi does, which parses the values of the hash fields back out of the key's text.
class BucketHasher {
 public:
  /// Hudi 0.15, which writes table version 6, parses a key with a colon or a comma otherwise than 1.x.
  explicit BucketHasher(std::vector<std::string> fields, bool as_version_6 = false)
      : fields_(std::move(fields)), as_version_6_(as_version_6) {}
  /// Throws if the options name a field that is not part of the table's key.
  static BucketHasher For(const TableConfig& config, const Options& options);

  /// Java's hash of the list of values, without its sign.
  int32_t ListHash(std::string_view key) const;
  /// The place on a consistent-hashing ring, from 0 to 2^31 - 1.
  int32_t RingHash(std::string_view key) const;

 private:
  using Values = std::vector<std::optional<std::string_view>>;

  /// Absent if the whole key is the one value.
  std::optional<Values> ValuesOf(std::string_view key) const;
  std::optional<Values> ValuesInVersion6(std::string_view key) const;

  std::vector<std::string> fields_;
  bool as_version_6_;
};

}  // namespace lakedex::hudi
