#include "table/hudi/write/index_fit.h"

#include <arrow/table.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/indexes/bucket_counts.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/indexes/hash_ring.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/snapshot/row_keys.h"
#include "table/hudi/write/sample.h"

namespace lakedex::hudi {
namespace {

constexpr int64_t kKeysPerSlice = 1000;

/// A random file id passes for a bucket's now and then, and so most of them must.
bool LooksBucketed(const Snapshot& table) {
  if (table.storage().Exists(".hoodie/.bucket_index")) return true;
  std::vector<std::string> ids;
  if (!table.config().is_ours()) {
    for (const FileSlice& slice : SampleSlices(table)) ids.push_back(slice.file_id);
  } else if (!table.timeline().commits().empty()) {
    for (const FileChange& stat : table.timeline().ReadCommit(table.timeline().commits().back()).stats)
      ids.push_back(stat.file_id);
  }
  const auto is_bucket = [](const std::string& id) { return id.starts_with("000") && BucketOfFileId(id); };
  return 2 * std::ranges::count_if(ids, is_bucket) > std::ssize(ids);
}

/// A stored key, and the bucket that holds it.
struct PlacedKey {
  std::string key;
  std::string partition;
  int64_t bucket = 0;
};

std::vector<PlacedKey> SampleKeys(const Snapshot& table) {
  std::vector<PlacedKey> placed;
  for (const auto& [slice, rows] : SampleRows(table, KeyColumns(table), kKeysPerSlice)) {
    const ColumnPtr column = KeysOf(table, *rows);
    std::vector<std::string_view> keys;
    AppendViews(*column, keys);
    for (const std::string_view key : keys)
      placed.push_back({std::string(key), slice.partition, BucketOfFileId(slice.file_id).value_or(-1)});
  }
  return placed;
}

/// Each count of buckets that puts all the keys where they are. It divides every hash less its bucket.
std::vector<int64_t> CountsThatFit(const std::vector<PlacedKey>& keys, const BucketHasher& hasher) {
  constexpr int64_t kMostBuckets = 100'000;
  int64_t multiple = 0;
  int64_t highest = 0;
  for (const PlacedKey& placed : keys) {
    multiple = std::gcd(multiple, hasher.ListHash(placed.key) - placed.bucket);
    highest = std::max(highest, placed.bucket < 0 ? kMostBuckets : placed.bucket);
  }
  std::vector<int64_t> counts;
  for (int64_t count = highest + 1; count <= kMostBuckets; ++count) {
    if (multiple % count == 0) counts.push_back(count);
  }
  return counts;
}

/// The options of the one numbered bucket index that fits the keys; none if several do, or none does.
Options OnlyFit(const Snapshot& table, const Options& options) {
  constexpr size_t kMostKeyFields = 8;
  const std::vector<std::string> fields = table.config().key_fields();
  const std::vector<PlacedKey> keys = SampleKeys(table);
  const Options recorded = BucketCounts::Recorded(table);
  const BucketCounts counts(table, options);
  std::vector<Options> fits;
  for (size_t choice = 1; fields.size() <= kMostKeyFields && choice < size_t{1} << fields.size(); ++choice) {
    std::vector<std::string> hashed;
    for (size_t i = 0; i < fields.size(); ++i) {
      if ((choice >> i & 1) != 0) hashed.push_back(fields[i]);
    }
    Options fit = {{option::kIndex, "bucket"}, {kHashFieldsOption, Join(hashed, ",")}};
    const BucketHasher hasher = BucketHasher::For(table.config(), fit);
    const auto is_in_place = [&](const PlacedKey& placed) {
      return hasher.ListHash(placed.key) % counts.Of(placed.partition) == placed.bucket;
    };
    if (!recorded.empty() && std::ranges::all_of(keys, is_in_place))
      fits.emplace_back(fit).insert(*recorded.find(kBucketCountOption));
    for (const int64_t count : recorded.empty() ? CountsThatFit(keys, hasher) : std::vector<int64_t>())
      fits.emplace_back(fit)[kBucketCountOption] = std::to_string(count);
  }
  return fits.size() == 1 ? fits[0] : Options();
}

/// Spark's DataFrame writer does not record its rules for the count. If some partitions do not fit the given count,
/// it holds only for those that have all their buckets, with every key in place.
Options PartitionsThatFit(const Snapshot& table, const Options& options) {
  if (options.contains(kBucketRulesOption) || !BucketCounts::Recorded(table).empty()) return {};
  const BucketHasher hasher = BucketHasher::For(table.config(), options);
  const int32_t count = BucketCount(options);
  std::map<std::string, bool> fits;
  for (const PlacedKey& placed : SampleKeys(table))
    fits.emplace(placed.partition, true).first->second &= hasher.ListHash(placed.key) % count == placed.bucket;
  std::string known;
  for (const auto& [partition, does_fit] : fits) {
    if (does_fit && std::ssize(table.Slices(partition)) == count) known += partition + "\n";
  }
  const bool all_fit = std::ranges::all_of(std::views::values(fits), std::identity());
  return all_fit || known.empty() ? Options() : Options{{kKnownPartitionsOption, known}};
}

}  // namespace

void CheckIndexFitsFiles(const Snapshot& table, const std::string& name, WriteIndex& index) {
  if (!index.traits().assigns_groups) {
    if (!LooksBucketed(table)) return;
    Reject(
        "cannot write to {} with the {} index: its files are buckets, and Spark would not find keys outside theirs. "
        "Where the files do not show how keys are placed, give the bucket options that it was written with, such as "
        "hoodie.index.type and "
        "hoodie.bucket.index.num.buckets.",
        table.location(), name);
  }
  for (const auto& [slice, rows] : SampleRows(table, KeyColumns(table), kKeysPerSlice)) {
    KeyBatch batch = {.partitions = {{slice.partition, Sequence(rows->num_rows())}}};
    const ColumnPtr keys = KeysOf(table, *rows);
    AppendViews(*keys, batch.keys);

    for (const GroupRows& group : index.Locate(batch).groups) {
      if (group.file_id == slice.file_id) continue;
      Reject(
          "cannot write to {} with these {} index options: they put the key '{}' in another file than the one that "
          "holds it, so it would be doubled. Give the hoodie.bucket.index.num.buckets and hash.field that the table "
          "was written with.",
          table.location(), name, batch.keys[group.rows[0]]);
    }
  }
}

Options BucketOptionsShown(const Snapshot& table, const Options& options, bool is_named) {
  if (table.config().is_ours() || !table.schema()) return {};
  if (is_named) return options.at(option::kIndex) == "bucket" ? PartitionsThatFit(table, options) : Options();
  const std::vector<FileSlice> slices = SampleSlices(table);
  if (slices.empty() || !LooksBucketed(table)) return {};
  if (table.storage().ListNames(kRingFolder).empty()) return OnlyFit(table, options);
  const std::optional<HashRing> ring = HashRing::Load(table, slices[0].partition);
  // Each partition has its ring, so only the hash fields could be wrong.
  if (!ring || table.config().key_fields().size() != 1) return {};
  return {{option::kIndex, "consistent_bucket"}, {kBucketCountOption, std::to_string(ring->nodes.size())}};
}

}  // namespace lakedex::hudi
