#include <map>

#include "base/digest.h"
#include "base/text.h"
#include "table/hudi/indexes/assign_buckets.h"
#include "table/hudi/indexes/bucket_counts.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/indexes/built_ins.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {
namespace {

/// The buckets of one partition. A bucket's file id starts with its number, so a listing tells which group it has.
class NumberedBuckets {
 public:
  NumberedBuckets(const Snapshot& table, const std::string& partition, const BucketHasher& hasher, int32_t count)
      : hasher_(hasher), count_(count), seed_(JoinPath(table.location(), partition) + table.version()) {
    for (const FileSlice& slice : table.Slices(partition)) {
      const int64_t bucket = BucketOfFileId(slice.file_id).value_or(count);
      if (bucket < count && file_ids_.emplace(bucket, slice.file_id).second) continue;
      Reject(
          "cannot use a bucket index of {} buckets on {}: its file group '{}' is {}. Give the index and the {} that "
          "the table was written with.",
          count, table.location(), JoinPath(partition, slice.file_id),
          bucket < count ? "the second of its bucket" : "none of them", kBucketCountOption);
    }
  }

  int64_t BucketOf(std::string_view key) const { return hasher_.ListHash(key) % count_; }

  /// Every task of a write must come to the same id for a new bucket, and no earlier write may have.
  std::string FileId(int64_t bucket) const {
    if (const auto found = file_ids_.find(bucket); found != file_ids_.end()) return found->second;
    return fmt::format("{:08}{}-0", bucket, MakeUuid(Md5(seed_), 3).substr(kBucketDigits));
  }

 private:
  const BucketHasher& hasher_;
  int32_t count_;
  std::string seed_;
  std::map<int64_t, std::string> file_ids_;
};

/// A hash of the key names its file group, so locating it reads no file.
class BucketIndex final : public WriteIndex {
 public:
  BucketIndex(const Snapshot& table, const Options& options)
      : table_(table), hasher_(BucketHasher::For(table.config(), options)), counts_(table, options) {}

  WriteIndexTraits traits() const override { return BucketTraits(Buckets::kNumbered); }

  Locations Locate(const KeyBatch& batch) override {
    return AssignBuckets(batch, [&](const std::string& partition) {
      return NumberedBuckets(table_, partition, hasher_, counts_.Of(partition));
    });
  }

 private:
  const Snapshot& table_;
  BucketHasher hasher_;
  BucketCounts counts_;
};

}  // namespace

std::unique_ptr<WriteIndex> MakeBucketIndex(const TableView& table, const Options& options) {
  return std::make_unique<BucketIndex>(AsHudi(table), options);
}

}  // namespace lakedex::hudi
