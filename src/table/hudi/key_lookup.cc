#include "table/hudi/key_lookup.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <set>

#include "base/java_hash.h"
#include "base/parallel.h"
#include "table/hudi/keys/key_generator.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/index_records.h"
#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/metadata/secondary_keys.h"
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

/// Values to which a filter confines the column of one of Spark's secondary indexes.
struct SecondaryLookup {
  /// The record keys of the rows that have them.
  ColumnPtr Keys(const MetadataTable& metadata) const {
    const std::vector<FileGroup> groups = metadata.Groups(index.name);
    const std::vector<std::string> keys = Flatten(ParallelMap(groups, [&](const FileGroup& group) {
      std::vector<std::string> wanted = prefixes;
      std::erase_if(wanted, [&](const std::string& prefix) {
        return index.is_version_2 && &groups[ShardOf(prefix, groups.size())] != &group;
      });
      std::vector<std::string> found;
      if (wanted.empty()) return found;
      for (const auto& [key, value] :
           FindRecords(metadata.OpenLayers(group.slices.back()), wanted, /*are_prefixes=*/true))
        found.push_back(RecordKeyOf(key));
      return found;
    }));
    const std::set<std::string_view> distinct(keys.begin(), keys.end());
    return groups.empty() ? nullptr : StringColumn(std::vector(distinct.begin(), distinct.end()));
  }

  IndexDefinition index;
  std::vector<std::string> prefixes;
};

std::optional<SecondaryLookup> ChooseSecondaryIndex(const Snapshot& table, const arrow::Schema& schema,
                                                    const SplitFilter& filter) {
  if (table.config().Get(property::kMetadataPartitions).find("secondary_index") == std::string::npos)
    return std::nullopt;
  for (IndexDefinition& index : SparkIndexes(table)) {
    const TablePtr listed =
        index.kind == IndexKind::kSecondary ? ListedCombinations(schema, index.columns, filter) : nullptr;
    const ColumnPtr values = listed ? listed->column(0) : nullptr;
    // Equal floats can have different texts.
    if (values && values->null_count() == 0 && HasSecondaryKeys(*values->type()) &&
        !arrow::is_floating(values->type()->id()))
      return SecondaryLookup{std::move(index), SecondaryPrefixes(values)};
  }
  return std::nullopt;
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
    ColumnPtr keys = ListedKeys(table, schema, filter);
    const std::optional<SecondaryLookup> secondary = keys ? std::nullopt : ChooseSecondaryIndex(table, schema, filter);
    std::set<std::string> partitions;
    for (const FileSlice& slice : slices) partitions.insert(slice.partition);
    if ((!keys && !secondary) || slices.empty()) return std::nullopt;
    const StoredOptions stored(table, options);
    name = secondary ? secondary->index.name : stored.index();
    const std::unique_ptr<WriteIndex> index = OpenWriteIndex(stored.index(), table, stored.options());
    const WriteIndexTraits traits = index->traits();
    if (!traits.serves_scans) return std::nullopt;
    // An index that keeps entries knows one place for each key.
    if (!traits.implicit_with_storage && HasDistinctKeys(table, traits.global, /*trusts_loads=*/true) != true)
      return std::nullopt;
    std::optional<MetadataTable> metadata;
    if (secondary || (traits.kept_by_commit && !RecordIndexName(table).empty())) {
      table.storage().ForgetListings(kMetadataFolder);  // It must be listed after the timeline, or it could be behind.
      metadata.emplace(table);
    }
    if (secondary) keys = secondary->Keys(*metadata);
    if (!keys || keys->length() * std::ssize(partitions) > kMaxLookups) return std::nullopt;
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
