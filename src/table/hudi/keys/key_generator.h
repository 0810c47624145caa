#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/columns.h"
#include "lakedex/write_index.h"
#include "table/hudi/keys/key_text.h"
#include "table/hudi/keys/time_partitions.h"
#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {

class TimePartitions;

/// Hudi's built-in key generators. Rows must have the fields, in types with a key text.
struct KeyGenerator {
  /// One that makes record keys alone, in the form of the release that makes tables of this version.
  static KeyGenerator ForKeys(const TableConfig& config);
  /// `jvm_zone` is for a timestamp generator that names no zone. Throws if the table's properties fall short.
  static KeyGenerator Of(const TableConfig& config, TimeZone jvm_zone = {});

  /// A string column. Throws for a row with no key, or with one that another row's values could spell as well.
  ColumnPtr RecordKeys(const arrow::Table& rows) const;
  /// The rows, ascending, under each partition path; sorted by path.
  std::vector<PartitionRows> Partition(const arrow::Table& rows) const;

  /// The reverse: one row of values, in the types of `schema`, for each partition field. Throws if the path is
  /// ambiguous.
  std::vector<ColumnPtr> PartitionValues(const std::string& path, const arrow::Schema& schema) const;

  bool may_slash_dates() const { return partition_fields.size() == 1 && time_fields.empty() && !hive_style; }

  std::vector<std::string> key_fields;
  std::vector<std::string> partition_fields;
  bool names_key_fields = false;  ///< `id:1` rather than `1`.
  bool has_two_forms = false;     ///< A complex key of one field, on which Hudi's releases differ.
  TimestampText key_times;
  TimestampText partition_times;
  std::set<std::string> time_fields;  ///< The partition fields that `time_partitions` formats.
  std::shared_ptr<const TimePartitions> time_partitions;
  bool hive_style = false;
  bool url_encode = false;
  bool slashes_dates = false;  ///< The folder of 2026-01-02 is 2026/01/02.
};

/// The partition fields whose values are times, many of which share a folder.
std::set<std::string> TimePartitionFields(const TableConfig& config);

}  // namespace lakedex::hudi
