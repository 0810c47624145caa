#include "write/commit/external_index.h"

#include <arrow/chunked_array.h>

#include "base/option_values.h"
#include "source/hudi/keys/live_keys.h"
#include "source/hudi/metadata/index_definitions.h"
#include "write/options/option_catalog.h"
#include "write_index/registry.h"

namespace lakedex {

bool IsExternal(std::string_view name, const WriteIndexTraits& traits) {
  return !traits.implicit_with_storage && name != hudi::kGlobalRecordIndex && name != hudi::kPartitionedRecordIndex;
}

std::unique_ptr<WriteIndex> OpenExternalIndex(const hudi::Snapshot& table, const Options& options) {
  const std::string name = TextOption(options, option::kIndex).value_or("simple");
  std::unique_ptr<WriteIndex> index = FindWriteIndex(name)(table, options);
  return index && IsExternal(name, index->traits()) ? std::move(index) : nullptr;
}

void PutKeys(WriteIndex& index, const hudi::Snapshot& table, std::span<const FileSlice> slices,
             const std::string& instant) {
  for (const FileSlice& slice : slices) {
    const ColumnPtr keys = hudi::ReadLiveKeys(table, slice);
    GroupChange change = {slice.partition, slice.file_id};
    AppendViews(*keys, change.added);
    index.Update(instant, {&change, 1});
  }
}

void UpdateIndex(WriteIndex& index, const TableSite& site, const std::string& instant, KeyChanges keys) {
  if (keys.AreFew()) return index.Update(instant, std::move(keys).Read(site).changes);
  const auto all_bins = [](const std::string& /*partition*/) { return BinRange{.count = 1 << 16}; };
  for (const KeyShare& share : ShareKeys(site, std::move(keys), all_bins))
    index.Update(instant, share.Read(site.scratch()).changes);
}

}  // namespace lakedex
