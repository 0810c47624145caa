#include "write/external_index.h"

#include <arrow/chunked_array.h>

#include "base/option_values.h"
#include "source/hudi/live_keys.h"
#include "source/hudi/metadata/index_definitions.h"
#include "write/option_catalog.h"
#include "write_index/registry.h"

namespace lakedex {

std::unique_ptr<WriteIndex> OpenExternalIndex(const hudi::Snapshot& table, const Options& options) {
  const std::string name = TextOption(options, option::kIndex).value_or("simple");
  if (name == hudi::kGlobalRecordIndex || name == hudi::kPartitionedRecordIndex) return nullptr;
  std::unique_ptr<WriteIndex> index = FindWriteIndex(name)(table, options);
  return index && !index->traits().implicit_with_storage ? std::move(index) : nullptr;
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

}  // namespace lakedex
