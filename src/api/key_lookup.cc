#include "api/key_lookup.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <set>

#include "base/errors.h"
#include "source/hudi/history.h"
#include "source/hudi/keys/key_generator.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/metadata/metadata_table.h"
#include "write/options/index_choice.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

/// With more, nearly every file holds one of them, and the lookup only adds to the scan.
constexpr int64_t kMaxKeys = 10'000;
constexpr int64_t kMaxLookups = 1'000'000;

/// The simple indexes are scans themselves, and a read should not depend on a server, as HBase's would.
const std::set<std::string> kUsefulIndexes = {"bloom",  "global_bloom",      "bucket", "consistent_bucket",
                                              "record", "partitioned_record"};

/// Null unless the column has a short list of values, which every writer spells alike.
ArrayPtr ListedValues(const arrow::Schema& schema, const std::string& name, const SplitFilter& filter) {
  const int column = schema.GetFieldIndex(name);
  ArrayPtr values = column < 0 ? nullptr : filter.Values({column});
  if (!values || values->length() > kMaxKeys || values->null_count() > 0) return nullptr;
  return arrow::is_integer(values->type_id()) || values->type_id() == arrow::Type::STRING ? values : nullptr;
}

/// The record keys that a match can have; null if the filter leaves them open.
ColumnPtr ListedKeys(const hudi::Snapshot& table, const arrow::Schema& schema, const SplitFilter& filter) {
  if (!table.config().has_meta_fields()) return nullptr;
  if (ArrayPtr keys = ListedValues(schema, hudi::kMetaColumns[hudi::kKeyColumn], filter)) return AsColumn(keys);
  const hudi::KeyGenerator generator = hudi::KeyGenerator::ForKeys(table.config());
  if (generator.key_fields.empty() || generator.has_two_forms) return nullptr;
  std::vector<ArrayPtr> lists;
  int64_t count = 1;
  for (const std::string& field : generator.key_fields) {
    lists.push_back(ListedValues(schema, field, filter));
    count *= lists.back() ? lists.back()->length() : 0;
    if (count == 0 || count > kMaxKeys) return nullptr;
  }
  arrow::FieldVector fields;
  std::vector<ColumnPtr> combinations;
  for (int64_t repeats = 1; const ArrayPtr& list : lists) {
    std::vector<int64_t> rows(count);
    for (int64_t row = 0; row < count; ++row) rows[row] = row / repeats % list->length();
    fields.push_back(arrow::field(generator.key_fields[fields.size()], list->type()));
    combinations.push_back(TakeRows(AsColumn(list), rows));
    repeats *= list->length();
  }
  return generator.RecordKeys(*arrow::Table::Make(arrow::schema(fields), combinations));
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
bool MayBeOfAnotherVersion(const hudi::MetadataTable& metadata) {
  const hudi::Snapshot& table = metadata.data();
  const std::optional<hudi::TableConfig> config = hudi::TableConfig::Load(table.storage());
  if (!config || config->properties() != table.config().properties()) return true;
  return (table.timeline().HasChanged() || metadata.timeline().HasChanged()) &&
         hudi::MetadataTable(table).HasLaterBaseFiles();
}

}  // namespace

std::optional<std::string> NarrowByWriteIndex(const hudi::Snapshot& table, const Options& options,
                                              const arrow::Schema& schema, const SplitFilter& filter,
                                              std::vector<FileSlice>& slices) {
  std::set<std::pair<std::string, std::string>> groups;
  std::string name;
  try {
    const ColumnPtr keys = ListedKeys(table, schema, filter);
    std::set<std::string> partitions;
    for (const FileSlice& slice : slices) partitions.insert(slice.partition);
    if (!keys || slices.empty() || keys->length() * std::ssize(partitions) > kMaxLookups) return std::nullopt;
    const IndexChoice choice(table, options);
    name = choice.name();
    const bool is_record_index = name.ends_with("record");
    // A record index knows one place for each key.
    if (!kUsefulIndexes.contains(name) || (is_record_index && hudi::MayRepeatKeys(table))) return std::nullopt;
    std::optional<hudi::MetadataTable> metadata;
    if (is_record_index && !hudi::RecordIndexName(table).empty()) metadata.emplace(table);
    const std::unique_ptr<WriteIndex> index = FindWriteIndex(name)(table, choice.options());
    for (const GroupRows& group : index->Locate(MakeBatch(*keys, partitions, index->traits().global)).groups) {
      groups.emplace(group.partition, group.file_id);
    }
    if (metadata && MayBeOfAnotherVersion(*metadata)) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A value that is no valid key, or a damaged index. The scan does without.
  }
  // A bloom filter knows its base file alone, and another writer may have put new keys in the logs.
  const bool knows_logs = !name.ends_with("bloom");
  std::erase_if(slices, [&](const FileSlice& slice) {
    return (knows_logs || slice.logs.empty()) && !groups.contains({slice.partition, slice.file_id});
  });
  return name;
}

}  // namespace lakedex
