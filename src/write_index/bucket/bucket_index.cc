#include <map>

#include "base/errors.h"
#include "base/text.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/snapshot.h"
#include "write_index/bucket/assign.h"
#include "write_index/bucket/bucket_hash.h"
#include "write_index/built_ins.h"

namespace lakedex {
namespace {

/// The buckets of one partition. A bucket's file id starts with its number, so a listing tells which group it has.
class Buckets {
 public:
  Buckets(const hudi::Snapshot& table, const std::string& partition, const BucketHasher& hasher, int32_t count)
      : hasher_(hasher), count_(count) {
    for (const FileSlice& slice : table.Slices(partition)) {
      const std::string digits = slice.file_id.substr(0, kBucketDigits);
      const int64_t bucket = IsDigits(digits) ? ParseInteger(digits).value_or(count) : count;
      if (bucket < count && file_ids_.emplace(bucket, slice.file_id).second) continue;
      Reject(
          "cannot use a bucket index of {} buckets on {}: its file group '{}' is {}. Give the index and the {} that "
          "the table was written with.",
          count, table.location(), JoinPath(partition, slice.file_id),
          bucket < count ? "the second of its bucket" : "none of them", kBucketCountOption);
    }
  }

  int64_t BucketOf(std::string_view key) const { return hasher_.ListHash(key) % count_; }

  std::string FileId(int64_t bucket) const {
    const auto found = file_ids_.find(bucket);
    return found != file_ids_.end() ? found->second
                                    : fmt::format("{:08}{}", bucket, hudi::NewFileId().substr(kBucketDigits));
  }

 private:
  const BucketHasher& hasher_;
  int32_t count_;
  std::map<int64_t, std::string> file_ids_;
};

/// A hash of the key names its file group, so locating it reads no file.
class BucketIndex final : public WriteIndex {
 public:
  BucketIndex(const hudi::Snapshot& table, const Options& options)
      : table_(table), hasher_(BucketHasher::For(table.config(), options)), count_(BucketCount(options)) {}

  WriteIndexTraits traits() const override { return kBucketTraits; }

  Locations Locate(const KeyBatch& batch) override {
    if (table_.storage().Exists(".hoodie/.bucket_index/partition_bucket_index_meta")) {
      Fail(ErrorKind::kUnsupported,
           "{} has a bucket count for each partition (hoodie.bucket.index.partition.expressions), which lakedex does "
           "not support. Write it with Spark.",
           table_.location());
    }
    return AssignBuckets(batch,
                         [&](const std::string& partition) { return Buckets(table_, partition, hasher_, count_); });
  }

 private:
  const hudi::Snapshot& table_;
  BucketHasher hasher_;
  int32_t count_;
};

}  // namespace

std::unique_ptr<WriteIndex> MakeBucketIndex(const hudi::Snapshot& table, const Options& options) {
  return std::make_unique<BucketIndex>(table, options);
}

}  // namespace lakedex
