#pragma once

#include <memory>
#include <string>

#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// How many buckets each partition has. Rules of the form `regex,count;...` may give some partitions a count of their
/// own: those that the table records, or else those of the options.
class BucketCounts {
 public:
  BucketCounts(const Snapshot& table, const Options& options);

  /// The options that stand for the rules that the table records; none if it records none.
  static Options Recorded(const Snapshot& table);

  /// Throws if the count is unknown.
  int32_t Of(const std::string& partition) const;

 private:
  struct Rule;

  std::string location_;
  int32_t default_count_;
  std::vector<std::shared_ptr<const Rule>> rules_;
  std::optional<std::string> known_partitions_;
};

/// The number that a bucket's file id starts with; absent for any other id.
std::optional<int64_t> BucketOfFileId(std::string_view file_id);

}  // namespace lakedex::hudi
