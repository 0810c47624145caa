#pragma once

#include <vector>

#include "format/parquet/file.h"
#include "lakedex/write_index.h"
#include "source/hudi/keys/key_search.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// An index with no storage of its own, which finds keys by searching the data files that could hold them.
class FileSearchIndex : public WriteIndex {
 public:
  /// Searches each key's own partition.
  explicit FileSearchIndex(const hudi::Snapshot& table) : table_(table) {}
  /// Searches the whole table. `move_option` says whether rows follow their partition values, as they do by default.
  FileSearchIndex(const hudi::Snapshot& table, const Options& options, std::string_view move_option);

  WriteIndexTraits traits() const final { return traits_; }
  Locations Locate(const KeyBatch& batch) final;

 protected:
  const hudi::Snapshot& table() const { return table_; }

 private:
  /// Searches one base file, and counts it in `stats` as pruned or read.
  virtual hudi::KeyMatches Search(const pq::File& base, const KeyBatch& batch, const hudi::WantedKeys& wanted,
                                  LookupStats& stats) const = 0;

  Locations SearchSlices(const std::vector<FileSlice>& slices, const KeyBatch& batch, std::vector<int64_t> rows) const;

  const hudi::Snapshot& table_;
  WriteIndexTraits traits_ = {.implicit_with_storage = true};
};

}  // namespace lakedex
