#include "table/hudi/key_lookup.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <set>

#include "table/hudi/keys/key_generator.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/options/stored_options.h"
#include "table/hudi/snapshot/history.h"
#include "write_index/key_search.h"
#include "write_index/registry.h"

namespace lakedex::hudi {
namespace {

constexpr int64_t kMaxLookups = 1'000'000;

/// The record keys that a match can have; null if the filter leaves them open.
ColumnPtr ListedKeys(const Snapshot& table, const arrow::Schema& schema, const SplitFilter& filter) {
  if (!table.config().has_meta_fields()) return nullptr;
  const std::vector<std::string> meta_key = {kMetaColumns[kKeyColumn]};
  if (const TablePtr keys = ListedCombinations(schema, meta_key, filter)) return keys->column(0);
  const KeyGenerator generator = KeyGenerator::ForKeys(table.config());
  if (generator.key_fields.empty() || generator.has_two_forms) return nullptr;
  const TablePtr values = ListedCombinations(schema, generator.key_fields, filter);
  return values ? generator.RecordKeys(*values) : nullptr;
}

/// Each key under each partition; for a global index, under any one.
KeyBatch MakeBatch(const arrow::ChunkedArray& keys, const std::set<std::string>& partitions, bool is_global) {
  KeyBatch batch;
  for (const std::string& partition : partitions) {
    PartitionRows& listed = batch.partitions.emplace_back(PartitionRows{.partition = partition});
    for (int64_t i = 0; i < keys.length(); ++i) listed.rows.push_back(std::ssize(batch.keys) + i);
    AppendViews(keys, batch.keys);
    if (is_global) break;
  }
  return batch;
}

/// Whether a writer has compacted or rebuilt the record index since the table was opened, or is rebuilding it.
bool MayBeOfAnotherVersion(const MetadataTable& metadata) {
  const Snapshot& table = metadata.data();
  const std::optional<TableConfig> config = TableConfig::Load(table.storage());
  if (!config || config->properties() != table.config().properties()) return true;
  return (table.timeline().HasChanged() || metadata.timeline().HasChanged()) &&
         MetadataTable(table).HasLaterBaseFiles();
}

}  // namespace

std::optional<std::string> NarrowByWriteIndex(const Snapshot& table, const Options& options,
                                              const arrow::Schema& schema, const SplitFilter& filter,
                                              std::vector<FileSlice>& slices) {
  std::set<std::pair<std::string, std::string>> groups;
  std::string name;
  try {
    const ColumnPtr keys = ListedKeys(table, schema, filter);
    std::set<std::string> partitions;
    for (const FileSlice& slice : slices) partitions.insert(slice.partition);
    if (!keys || slices.empty() || keys->length() * std::ssize(partitions) > kMaxLookups) return std::nullopt;
    const StoredOptions stored(table, options);
    name = stored.index();
    const std::unique_ptr<WriteIndex> index = OpenWriteIndex(name, table, stored.options());
    const WriteIndexTraits traits = index->traits();
    if (!traits.serves_scans) return std::nullopt;
    // An index that keeps entries knows one place for each key.
    if (!traits.implicit_with_storage && HasDistinctKeys(table, traits.global, /*trusts_loads=*/true) != true)
      return std::nullopt;
    std::optional<MetadataTable> metadata;
    if (traits.kept_by_commit && !RecordIndexName(table).empty()) {
      table.storage().ForgetListings(kMetadataFolder);  // It must be listed after the timeline, or it could be behind.
      metadata.emplace(table);
    }
    for (const GroupRows& group : index->Locate(MakeBatch(*keys, partitions, traits.global)).groups) {
      groups.emplace(group.partition, group.file_id);
    }
    if (metadata && MayBeOfAnotherVersion(*metadata)) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A value that is no valid key, or a damaged index. The scan does without.
  }
  std::erase_if(slices, [&](const FileSlice& slice) { return !groups.contains({slice.partition, slice.file_id}); });
  return name;
}

}  // namespace lakedex::hudi
