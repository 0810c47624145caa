#pragma once

#include <optional>
#include <string>

#include "expr/value.h"
#include "format/avro/schema.h"
#include "table/hudi/log/wrapped_value.h"

/// The records of column statistics: one for each column of each file, or of each partition.
namespace lakedex::hudi {

/// What is known of the values of one column.
struct ColumnSummary {
  void Include(const expr::Value& value);
  void Add(const ColumnSummary& other);
  /// Counts and includes each value.
  void Add(const arrow::ChunkedArray& values);

  std::optional<expr::Value> min;  ///< Both are absent if all values are null.
  std::optional<expr::Value> max;
  int64_t rows = 0;
  int64_t nulls = 0;
  int64_t size_bytes = 0;
  int64_t raw_bytes = 0;
};

/// Whether an index of that version has statistics for such a column.
bool HasStatistics(const arrow::DataType& type, bool is_version_2);

struct StatsRecord {
  static StatsRecord Of(std::string file, std::string column, const ColumnSummary& summary, const TypePtr& type,
                        bool is_version_2);
  /// `schema` is that of the record's field ColumnStatsMetadata, in the file that it comes from.
  static StatsRecord Read(const avro::Schema& schema, ByteReader& in);
  /// In the form of MetadataRecordSchema().
  void AppendTo(std::string& out) const;

  /// Absent if its bounds are of a type that does not sort as `type` does.
  std::optional<ColumnSummary> SummaryAs(const TypePtr& type) const;
  /// Unless it is tight, a record adds to the earlier one with its key.
  void Follow(const StatsRecord& earlier);

  std::string file;  ///< Its name; or the path of the partition.
  std::string column;
  WrappedValue min;
  WrappedValue max;
  std::array<int64_t, 4> counts{};  ///< As in ColumnSummary.
  bool is_deleted = false;
  bool is_tight = false;
  std::optional<int64_t> type_number;  ///< Version 2 of the index says which type the bounds have.
  std::string decimal_digits;          ///< "precision,scale"
};

/// The keys are made of hashes. A path is that of a file within the table.
std::string FileStatsKey(std::string_view column, std::string_view path);
/// An index on an expression has the records of files and of partitions side by side.
std::string PartitionStatsKey(std::string_view column, std::string_view partition, bool is_on_expression);
std::string FileFilterKey(std::string_view path);

}  // namespace lakedex::hudi
