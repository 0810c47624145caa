#include "base/errors.h"
#include "source/hudi/files/key_footer.h"
#include "write_index/built_ins.h"
#include "write_index/file_search_index.h"

namespace lakedex {
namespace {

/// Reads the key column only of files whose footer, by key range and then by bloom filter, may hold a key.
class BloomIndex final : public FileSearchIndex {
 public:
  using FileSearchIndex::FileSearchIndex;

 private:
  hudi::KeyMatches Search(const pq::File& base, const KeyBatch& batch, const hudi::WantedKeys& wanted,
                          LookupStats& stats) const override {
    std::vector<int64_t> candidates = wanted.rows();
    if (const auto range = hudi::KeyRange::Read(base.key_values())) {
      std::erase_if(candidates, [&](int64_t row) { return !range->MayContain(batch.keys[row]); });
    }
    if (candidates.empty()) {
      ++stats.files_pruned_by_range;
      return {};
    }
    const auto filter = Reading(base.name(), [&] { return hudi::ReadKeyFilter(base.key_values()); });
    if (filter && std::ranges::none_of(candidates, [&](int64_t row) { return filter->MayContain(batch.keys[row]); })) {
      ++stats.files_pruned_by_filter;
      return {};
    }
    ++stats.files_read;
    return hudi::FindKeys(table(), base, wanted);
  }
};

}  // namespace

std::unique_ptr<WriteIndex> MakeBloomIndex(const hudi::Snapshot& table, const Options& /*options*/) {
  return std::make_unique<BloomIndex>(table);
}

std::unique_ptr<WriteIndex> MakeGlobalBloomIndex(const hudi::Snapshot& table, const Options& options) {
  return std::make_unique<BloomIndex>(table, options, "hoodie.bloom.index.update.partition.path");
}

}  // namespace lakedex
