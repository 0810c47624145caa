#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "source/hudi/snapshot.h"
#include "write/commit/transaction.h"
#include "write_index/bucket/hash_ring.h"

namespace lakedex {

/// New file ids for the buckets whose groups a replacecommit retires: readers would hide a file under the old id.
class FreshBuckets {
 public:
  /// `index` is the name of a write index that assigns groups.
  FreshBuckets(const hudi::Snapshot& table, const std::string& index, std::span<const FileSlice> replaced);

  /// The id itself, unless its group is replaced.
  std::string IdFor(const std::string& partition, const std::string& file_id) const;
  /// Before the commit, and after it.
  void StoreRings(Transaction& transaction, const std::string& instant);
  void MarkRings(Storage& table) const;

 private:
  std::map<std::pair<std::string, std::string>, std::string> ids_;
  std::map<std::string, HashRing> rings_;  ///< By partition, under consistent hashing.
};

}  // namespace lakedex
