#include "table/hudi/metadata_writer/statistics.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/parallel.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_records.h"

namespace lakedex::hudi::metadata {
namespace {

/// By default, Spark takes the first 32 columns that can have statistics, and so a new column joins them at its next
/// write. It would then skip every partition without a record for that column, so we start its records at once.
std::vector<std::string> ColumnsWithStatistics(const Snapshot& table, const IndexDefinition& index,
                                               const arrow::Schema& schema) {
  constexpr size_t kMostByDefault = 32;
  const auto is_unfit = [&](const std::string& name) {
    const FieldPtr field = FindField(schema, name);
    return !field || !HasStatistics(*field->type(), index.is_version_2);
  };
  std::vector<std::string> usual = WithoutMetaColumns(schema)->field_names();
  std::erase_if(usual, is_unfit);
  if (!table.config().is_version_6() && usual.size() > kMostByDefault) usual.resize(kMostByDefault);
  std::vector<std::string> names = index.columns;
  if (names.empty()) names.assign(kMetaColumns.begin(), kMetaColumns.end());
  // A list that starts with another column is the user's own.
  const auto listed = std::ranges::find_if_not(names, IsMetaColumn);
  const bool is_default = listed == names.end() || usual.empty() || *listed == usual[0] || is_unfit(*listed);
  for (const std::string& name : is_default ? usual : std::vector<std::string>()) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::erase_if(names, is_unfit);
  return names;
}

class StatisticsEditor {
 public:
  StatisticsEditor(const Snapshot& table, const MetadataSettings& settings, const IndexDefinition& index,
                   const FileEvents& events)
      : table_(table), index_(index), events_(events) {
    if (index.is_on_expression()) function_ = settings.FunctionOf(index, table, *events.schema);
    columns_ = function_ ? index.columns : ColumnsWithStatistics(table, index, *events.schema);
    for (const std::string& column : columns_)
      types_.push_back(function_ ? function_->type : FindField(*events.schema, column)->type());
    Summarize(events.written);
  }

  void EditFiles(IndexEdit& edit) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      for (const std::string& path : events_.written) {
        if (const std::optional<ColumnSummary>& summary = summaries_.at(path)[i])
          edit.Put(FileStatsKey(columns_[i], path),
                   EncodeStats(RecordType::kFileStats, RecordOf(NameOf(path), i, *summary, index_)));
      }
      for (const std::string& path : events_.deleted) {
        // Before Hudi 1.0, a record deletes itself.
        const StatsRecord deleted = {.file = std::string(NameOf(path)), .column = columns_[i], .is_deleted = true};
        const std::string key = FileStatsKey(columns_[i], path);
        table_.config().is_version_6() ? edit.Put(key, EncodeStats(RecordType::kFileStats, deleted)) : edit.Remove(key);
      }
    }
  }

  /// `stored` is null if it has no statistics of files.
  void EditPartitions(const IndexDefinition& index, const MetadataTable* stored, IndexEdit& edit) {
    LoadOtherFiles(stored);
    for (const auto& [partition, paths] : events_.live) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        std::optional<ColumnSummary> all;
        for (const std::string& path : paths) {
          if (const std::optional<ColumnSummary>& summary = summaries_.at(path)[i])
            (all ? *all : all.emplace()).Add(*summary);
        }
        const std::string key = PartitionStatsKey(columns_[i], partition, index.is_on_expression());
        if (!all || !HasStatistics(*types_[i], index.is_version_2)) {
          edit.Remove(key);
          continue;
        }
        StatsRecord record = RecordOf(partition, i, *all, index);
        record.is_tight = true;
        edit.Put(key, EncodeStats(RecordType::kPartitionStats, record));
      }
    }
  }

 private:
  using Summaries = std::vector<std::optional<ColumnSummary>>;

  StatsRecord RecordOf(std::string_view file, size_t column, const ColumnSummary& summary,
                       const IndexDefinition& index) const {
    return StatsRecord::Of(std::string(file), columns_[column], summary, types_[column], index.is_version_2);
  }

  Summaries SummariesOf(const std::string& path) const {
    const DataFileValues file(table_, path);
    if (!function_) return file.Summarize(*events_.schema, columns_);
    ColumnSummary bounds;
    ColumnSummary summary =
        VisitResults(file, *events_.schema, index_, *function_, [&](const IndexFunction::Result& result) {
          bounds.Include(result.value);
          if (result.is_prefix) bounds.Include(std::get<std::string>(result.value) + "\U0010FFFF");
        });
    summary.Add(bounds);
    return {summary};
  }

  void Summarize(const std::vector<std::string>& paths) {
    std::vector<Summaries> found(paths.size());
    const auto summarize = [&](size_t i) { found[i] = SummariesOf(paths[i]); };
    table_.storage().is_remote() ? ParallelWait(paths.size(), summarize) : ParallelFor(paths.size(), summarize);
    for (size_t i = 0; i < paths.size(); ++i) summaries_[paths[i]] = std::move(found[i]);
  }

  /// The newest files that the commit did not write. One that lacks a record is looked at again.
  void LoadOtherFiles(const MetadataTable* stored) {
    std::vector<std::string> paths;
    std::vector<std::string> keys;
    for (const auto& [partition, live] : events_.live)
      std::ranges::copy_if(live, std::back_inserter(paths),
                           [&](const std::string& path) { return !summaries_.contains(path); });
    for (const std::string& path : paths) {
      for (const std::string& column : columns_) keys.push_back(FileStatsKey(column, path));
    }
    // The records go by the names that a file has for its columns.
    const auto records = stored != nullptr && !table_.schema_history() ? FindStats(*stored, index_.name, keys)
                                                                       : std::map<std::string, StatsRecord>();
    std::vector<std::string> unknown;
    for (auto key = keys.begin(); const std::string& path : paths) {
      Summaries& summaries = summaries_[path];
      for (const TypePtr& type : types_) {
        const auto record = records.find(*key++);
        summaries.push_back(record == records.end() ? std::nullopt : record->second.SummaryAs(type));
      }
      if (!std::ranges::all_of(summaries, &std::optional<ColumnSummary>::has_value)) unknown.push_back(path);
    }
    Summarize(unknown);
  }

  const Snapshot& table_;
  const IndexDefinition& index_;
  const FileEvents& events_;
  std::optional<IndexFunction> function_;
  std::vector<std::string> columns_;
  std::vector<TypePtr> types_;
  std::map<std::string, Summaries> summaries_;  ///< By path, one for each column.
};

}  // namespace

ColumnSummary VisitResults(const DataFileValues& file, const arrow::Schema& schema, const IndexDefinition& index,
                           const IndexFunction& function,
                           const std::function<void(const IndexFunction::Result&)>& visit) {
  ColumnSummary counts;
  file.Visit(arrow::schema(ColumnsHolding(schema, index.columns)), [&](const arrow::Table& rows) {
    const ColumnPtr values = FindColumn(rows, index.columns[0]);
    counts.Add({.rows = values->length(), .nulls = values->null_count()});
    for (const ArrayPtr& chunk : values->chunks()) {
      for (int64_t row = 0; row < chunk->length(); ++row) {
        if (chunk->IsValid(row)) visit(function.apply(expr::ValueAt(*chunk, row)));
      }
    }
  });
  return counts;
}

void EditStatistics(const Snapshot& table, const MetadataSettings& settings, const IndexDefinition& index,
                    const MetadataTable* stored, const FileEvents& events, std::map<std::string, IndexEdit>& edits) {
  StatisticsEditor editor(table, settings, index, events);
  const bool is_of_files = index.kind != IndexKind::kPartitionStats;
  if (is_of_files) editor.EditFiles(edits.at(index.name));
  const auto of_partitions = std::ranges::find(settings.indexes, IndexKind::kPartitionStats, &IndexDefinition::kind);
  if (index.is_on_expression()) {
    editor.EditPartitions(index, stored, edits.at(index.name));
  } else if (of_partitions != settings.indexes.end()) {
    editor.EditPartitions(*of_partitions, is_of_files ? stored : nullptr, edits.at(of_partitions->name));
  }
}

}  // namespace lakedex::hudi::metadata
