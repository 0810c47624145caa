#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.h"
#include "table/iceberg/metadata/iceberg_schema.h"

namespace lakedex::iceberg {

struct PartitionField {
  int32_t id = 0;
  int32_t source_id = 0;
  std::string name;
  std::string transform;  ///< Without its argument.
  int64_t argument = 0;   ///< A count of buckets, or a width.
};

struct PartitionSpec {
  PartitionSpec(int64_t id, const Json& stored);
  bool is_unpartitioned() const;

  int64_t id;
  std::vector<PartitionField> fields;
};

/// In as few big-endian bytes as keep its sign.
std::string DecimalBytes(Int128 unscaled);
/// Of a row that is not null.
int64_t BucketOf(const arrow::Array& values, int64_t row, int64_t buckets);

/// A partition field's values throughout a manifest.
struct PartitionSummary {
  bool has_null = true;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

/// A value in Iceberg's binary form, perhaps of a type since promoted to `type`. Null if it is absent or malformed.
ScalarPtr DecodeBound(std::optional<std::string_view> bytes, const TypePtr& type);

/// Applies a filter on columns to the partitions that hide behind them. For one thread at a time.
class PartitionFilter {
 public:
  PartitionFilter(const IcebergSchema& schema, const SplitFilter& filter) : schema_(schema), filter_(filter) {}

  bool MayMatch(const PartitionField& field, const PartitionSummary& summary);
  /// `value` has one row.
  bool MayMatch(const PartitionField& field, const arrow::Array& value);

 private:
  /// `values` describes the field's.
  bool MayMatch(const PartitionField& field, const ColumnStatistics& values);
  /// Those that the filter's values fall in, -1 standing for null; absent if it has no list of values.
  const std::optional<std::set<int64_t>>& Buckets(const PartitionField& field);

  const IcebergSchema& schema_;
  const SplitFilter& filter_;
  std::map<std::pair<int32_t, int64_t>, std::optional<std::set<int64_t>>> buckets_;  ///< By source and count.
};

}  // namespace lakedex::iceberg
