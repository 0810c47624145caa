#include "table/hudi/data_skipping.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/errors.h"
#include "source/file_slices.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/index_records.h"

namespace lakedex::hudi {
namespace {

/// Hudi copies the bounds of Parquet's footers without asking whether there are any. A chunk with a NaN has none, and
/// one with very long text counts as all null.
bool IsSound(const ColumnSummary& summary, const arrow::DataType& type) {
  constexpr int64_t kDaysTo1900 = -25'567;  // Earlier dates may be in the legacy calendar.
  if (summary.rows == 0) return true;
  if (!summary.min || arrow::is_floating(type.id()) || type.id() == arrow::Type::BINARY ||
      type.id() == arrow::Type::FIXED_SIZE_BINARY)
    return false;
  if (type.id() == arrow::Type::DATE32) return std::get<Int128>(*summary.min) >= kDaysTo1900;
  if (type.id() == arrow::Type::TIMESTAMP) return std::get<Int128>(*summary.min) >= 0;
  if (type.id() != arrow::Type::STRING) return true;
  // Java sorts the last characters of Unicode otherwise.
  const auto is_plain = [](const expr::Value& text) {
    return std::ranges::none_of(std::get<std::string>(text), [](char c) { return static_cast<uint8_t>(c) >= 0xee; });
  };
  return summary.nulls == 0 && is_plain(*summary.min) && is_plain(*summary.max);
}

/// For each slice, what is known of one column.
std::vector<ColumnStatistics> StatisticsOf(const MetadataTable& metadata, const std::vector<FileSlice>& slices,
                                           const std::string& name, const TypePtr& type) {
  std::vector<std::string> keys;
  for (const FileSlice& slice : slices) {
    for (const DataFile& file : FilesOf(slice)) keys.push_back(FileStatsKey(name, file.path));
  }
  const std::map<std::string, StatsRecord> records = FindStats(metadata, kColumnStatsPartition, keys);
  std::vector<ColumnStatistics> statistics(slices.size());
  auto key = keys.begin();
  for (size_t i = 0; i < slices.size(); ++i) {
    // A log of version 6 may have grown since its record was made.
    bool is_known = slices[i].logs.empty() || !metadata.data().config().is_version_6();
    ColumnSummary all;
    for (size_t files = FilesOf(slices[i]).size(); files > 0; --files) {
      const auto record = records.find(*key++);
      const std::optional<ColumnSummary> summary =
          record == records.end() ? std::nullopt : record->second.SummaryAs(type);
      is_known = is_known && summary && IsSound(*summary, *type);
      if (is_known) all.Add(*summary);
    }
    if (is_known && all.min) statistics[i] = {expr::ToScalar(*all.min, type), expr::ToScalar(*all.max, type)};
  }
  return statistics;
}

}  // namespace

void NarrowByStatistics(const Snapshot& table, const arrow::Schema& schema, const SplitFilter& filter,
                        std::vector<FileSlice>& slices) {
  // The records go by the names that a file has for its columns.
  if (slices.size() < 2 || table.schema_history() ||
      table.config().Get(property::kMetadataPartitions).find(kColumnStatsPartition) == std::string::npos)
    return;
  const std::vector<std::string> partition_fields = table.config().partition_fields();
  std::optional<MetadataTable> metadata;
  std::map<ColumnPath, std::vector<ColumnStatistics>> known;
  const auto load = [&](const ColumnPath& path) {
    FieldPtr field = schema.field(path[0]);
    std::string name = field->name();
    for (const int child : std::span(path).subspan(1)) name += "." + (field = field->type()->field(child))->name();
    if (!HasStatistics(*field->type(), /*is_version_2=*/true) || std::ranges::count(partition_fields, name) > 0)
      return std::vector<ColumnStatistics>(slices.size());
    return StatisticsOf(metadata ? *metadata : metadata.emplace(table), slices, name, field->type());
  };
  std::vector<FileSlice> kept;
  try {
    for (size_t i = 0; i < slices.size(); ++i) {
      const auto statistics = [&](const ColumnPath& path) {
        return (known.contains(path) ? known[path] : known[path] = load(path))[i];
      };
      if (filter.MayMatch(statistics)) kept.push_back(slices[i]);
    }
  } catch (const Error&) {
    return;  // The index is damaged, or was rebuilt meanwhile. The scan does without.
  }
  slices = std::move(kept);
}

}  // namespace lakedex::hudi
