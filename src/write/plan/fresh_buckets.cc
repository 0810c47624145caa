#include "write/plan/fresh_buckets.h"

#include <algorithm>

#include "base/errors.h"
#include "base/random.h"
#include "source/hudi/files/file_names.h"
#include "write_index/bucket/bucket_hash.h"

namespace lakedex {

FreshBuckets::FreshBuckets(const hudi::Snapshot& table, const std::string& index, std::span<const FileSlice> replaced) {
  if (index != "bucket" && index != "consistent_bucket") {
    Fail(ErrorKind::kUnsupported, "cannot replace file groups of {}: the index '{}' chooses their ids itself",
         table.location(), index);
  }
  for (const FileSlice& slice : replaced) {
    std::string& id = ids_[{slice.partition, slice.file_id}];
    if (index == "bucket") {
      id = slice.file_id.substr(0, kBucketDigits) + hudi::NewFileId().substr(kBucketDigits);
      continue;
    }
    if (!rings_.contains(slice.partition))
      ++rings_.emplace(slice.partition, *HashRing::Load(table, slice.partition)).first->second.sequence;
    HashRing::Node& node = *std::ranges::find(rings_[slice.partition].nodes, slice.file_id, &HashRing::Node::file_id);
    node.file_id_prefix = RandomUuid();
    id = node.file_id();
  }
}

std::string FreshBuckets::IdFor(const std::string& partition, const std::string& file_id) const {
  const auto found = ids_.find({partition, file_id});
  return found == ids_.end() ? file_id : found->second;
}

void FreshBuckets::StoreRings(Transaction& transaction, const std::string& instant) {
  for (auto& [partition, ring] : rings_) {
    ring.instant = instant;
    transaction.PutFile(ring.path(), ring.Serialize());
  }
}

void FreshBuckets::MarkRings(Storage& table) const {
  try {
    for (const auto& [partition, ring] : rings_) table.PutIfAbsent(ring.commit_marker_path(), "");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and archiving it marks its rings.
  }
}

}  // namespace lakedex
