#include "write_index/built_ins.h"
#include "write_index/file_search_index.h"

namespace lakedex {
namespace {

/// Reads the key column of every file. Its cost follows the partitions touched, whatever the keys.
class SimpleIndex final : public FileSearchIndex {
 public:
  using FileSearchIndex::FileSearchIndex;

 private:
  hudi::KeyMatches Search(const pq::File& base, const KeyBatch& /*batch*/, const hudi::WantedKeys& wanted,
                          LookupStats& stats) const override {
    ++stats.files_read;
    return hudi::FindKeys(table(), base, wanted);
  }
};

}  // namespace

std::unique_ptr<WriteIndex> MakeSimpleIndex(const hudi::Snapshot& table, const Options& /*options*/) {
  return std::make_unique<SimpleIndex>(table);
}

std::unique_ptr<WriteIndex> MakeGlobalSimpleIndex(const hudi::Snapshot& table, const Options& options) {
  return std::make_unique<SimpleIndex>(table, options, "hoodie.simple.index.update.partition.path");
}

}  // namespace lakedex
