#include "table/hudi/metadata_writer/spark_indexes.h"

#include <arrow/table.h>

#include <mutex>

#include "base/base64.h"
#include "base/parallel.h"
#include "table/hudi/files/key_footer.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_records.h"
#include "table/hudi/metadata/secondary_keys.h"
#include "table/hudi/metadata_writer/data_file_values.h"
#include "table/hudi/metadata_writer/statistics.h"
#include "table/hudi/snapshot/row_keys.h"
#include "table/hudi/snapshot/slice_rows.h"
#include "table/hudi/timeline/write_details.h"

namespace lakedex::hudi::metadata {
namespace {

bool IsLog(std::string_view path) { return NameOf(path).starts_with('.'); }

void AddPaths(const FileSlice& slice, std::vector<std::string>& paths) {
  for (const DataFile& file : FilesOf(slice)) paths.push_back(file.path);
}

/// The newest files of a partition once the commit has completed.
std::vector<std::string> FilesAfter(const Snapshot& table, const std::string& partition, const std::string& instant,
                                    const CommitMetadata& commit) {
  std::map<std::string, FileSlice> slices;
  for (FileSlice& slice : table.Slices(partition)) slices[slice.file_id] = std::move(slice);
  if (commit.replaced.contains(partition)) {
    for (const std::string& id : commit.replaced.at(partition)) slices.erase(id);
  }
  for (const FileChange& stat : commit.stats) {
    if (stat.partition != partition) continue;
    FileSlice& slice = slices[stat.file_id];
    if (IsLog(stat.path)) {
      slice.logs.push_back({stat.path});
      continue;
    }
    slice.base = DataFile{stat.path};
    // Later commits may have logged rows while a compaction was pending.
    std::erase_if(slice.logs,
                  [&](const DataFile& log) { return table.timeline().CompletionOf(log.instant) < instant; });
  }
  std::vector<std::string> paths;
  for (const auto& [id, slice] : slices) AddPaths(slice, paths);
  return paths;
}

/// A bloom filter of the results of the index's function, as Java spells them.
std::string FilterOfResults(const DataFileValues& file, const arrow::Schema& schema, const IndexDefinition& index,
                            const IndexFunction& function) {
  std::set<std::string> texts;
  bool is_exact = true;
  VisitResults(file, schema, index, function, [&](const IndexFunction::Result& result) {
    const auto* text = std::get_if<std::string>(&result.value);
    texts.insert(text != nullptr ? *text : std::to_string(static_cast<int64_t>(std::get<Int128>(result.value))));
    is_exact = is_exact && !result.is_prefix;
  });
  if (!is_exact) return "";  // Spark reads a file that has no filter.
  BloomFilter filter = BloomFilter::ForKeys(std::ssize(texts));
  filter.Add(std::vector<std::string_view>(texts.begin(), texts.end()));
  return ToBase64(filter.Serialize());
}

void EditFilters(const Snapshot& table, const MetadataSettings& settings, const IndexDefinition& index,
                 const FileEvents& events, IndexEdit& edit) {
  const auto function = index.is_on_expression() ? settings.FunctionOf(index, table, *events.schema) : std::nullopt;
  std::mutex mutex;
  ForEachRequest(table.storage(), events.written.size(), [&](size_t i) {
    const std::string& path = events.written[i];
    if (!function && IsLog(path)) return;
    const DataFileValues file(table, path);
    const StoredFilter filter = function ? StoredFilter{.text = FilterOfResults(file, *events.schema, index, *function)}
                                         : StoredFilter::Of(file.base()->key_values());
    if (filter.text.empty()) return;
    const std::string value = EncodeFilter(filter.type, events.instant, filter.text);
    const std::scoped_lock lock(mutex);
    edit.Put(FileFilterKey(path), value);
  });
  for (const std::string& path : events.deleted) {
    if (!function && IsLog(path)) continue;
    // Before Hudi 1.0, a record deletes itself.
    table.config().is_version_6() ? edit.Put(FileFilterKey(path), EncodeFilter("", events.instant, ""))
                                  : edit.Remove(FileFilterKey(path));
  }
}

void EditSecondary(const Snapshot& table, const IndexDefinition& index, const FileEvents& events, IndexEdit& edit) {
  const std::string entry = EncodeSecondaryEntry();
  std::vector<std::string> names = KeyColumns(table)->field_names();
  names.push_back(index.columns[0]);
  const SchemaPtr columns = arrow::schema(ColumnsHolding(*events.schema, names));
  std::mutex mutex;
  for (const std::vector<FileSlice>* slices : {&events.leaving, &events.entering}) {
    ParallelFor(slices->size(), [&](size_t i) {
      VisitRows(table, (*slices)[i], columns, [&](const TablePtr& rows) {
        const std::vector<std::string> keys = SecondaryKeys(index, *rows, *KeysOf(table, *rows));
        const std::scoped_lock lock(mutex);
        for (const std::string& key : keys) {
          if (!key.empty()) slices == &events.leaving ? edit.Remove(key) : edit.Put(key, entry);
        }
      });
    });
  }
  for (const FileChange& stat : events.stats) {
    const EntryChanges changes = std::move(WriteDetails::Of(stat).entries[index.name]);
    for (const std::string& key : changes.removed) edit.Remove(key);
    for (const std::string& key : changes.added) edit.Put(key, entry);
  }
}

}  // namespace

FileEvents FileEvents::OfCommit(const Snapshot& table, const std::string& instant, const CommitMetadata& commit) {
  const SchemaPtr schema = commit.schema.empty() ? arrow::schema(arrow::FieldVector()) : ArrowSchemaOf(commit.schema);
  FileEvents events = {.schema = WithMetaColumns(*schema), .instant = instant, .stats = commit.stats};
  const bool keeps_rows = commit.operation == "CLUSTER" || commit.operation == "COMPACT";
  for (const FileChange& stat : commit.stats) {
    events.written.push_back(stat.path);
    events.live[stat.partition];
    if (!keeps_rows && stat.previous_instant.empty() && !IsLog(stat.path))
      events.entering.push_back({stat.partition, stat.file_id, instant, DataFile{stat.path}});
  }
  for (const auto& [partition, ids] : commit.replaced) {
    events.live[partition];
    for (const std::string& id : ids) {
      if (const std::optional<FileSlice> slice = table.FindSlice(partition, id); slice && !keeps_rows)
        events.leaving.push_back(*slice);
    }
  }
  for (auto& [partition, paths] : events.live) paths = FilesAfter(table, partition, instant, commit);
  return events;
}

FileEvents FileEvents::OfWholeTable(const Snapshot& table) {
  FileEvents events = {
      .schema = WithMetaColumns(*table.schema()), .instant = table.version(), .entering = table.AllSlices()};
  for (const FileSlice& slice : events.entering) {
    AddPaths(slice, events.written);
    AddPaths(slice, events.live[slice.partition]);
  }
  return events;
}

void EditIndexes(const Snapshot& table, const MetadataSettings& settings, const MetadataTable* stored,
                 const FileEvents& events, std::map<std::string, IndexEdit>& edits) {
  ParallelFor(settings.indexes.size(), [&](size_t i) {
    const IndexDefinition& index = settings.indexes[i];
    if (index.kind == IndexKind::kSecondary) return EditSecondary(table, index, events, edits.at(index.name));
    if (index.kind == IndexKind::kBloomFilters || index.kind == IndexKind::kExpressionFilters)
      return EditFilters(table, settings, index, events, edits.at(index.name));
    // The statistics of partitions are made along with those of their files, if there are any.
    if (index.kind != IndexKind::kPartitionStats || !edits.contains(kColumnStatsPartition))
      EditStatistics(table, settings, index, stored, events, edits);
  });
}

}  // namespace lakedex::hudi::metadata
