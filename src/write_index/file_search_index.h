#pragma once

#include "lakedex/write_index.h"
#include "source/hudi/key_search.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// An index with no storage of its own, which finds keys by searching the data files that could hold them.
class FileSearchIndex : public WriteIndex {
 public:
  explicit FileSearchIndex(const hudi::Snapshot& table) : table_(table) {}

  WriteIndexTraits traits() const final { return {.implicit_with_storage = true}; }
  Locations Locate(const KeyBatch& batch) final;

 private:
  /// Searches one base file, and counts it in `stats` as pruned or read.
  virtual hudi::KeyMatches Search(const pq::File& base, const KeyBatch& batch, const hudi::WantedKeys& wanted,
                                  LookupStats& stats) const = 0;

  Locations SearchSlices(const std::vector<FileSlice>& slices, const KeyBatch& batch, std::vector<int64_t> rows) const;

  const hudi::Snapshot& table_;
};

}  // namespace lakedex
