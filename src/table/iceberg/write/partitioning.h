#pragma once

#include <string>
#include <vector>

#include "table/iceberg/metadata/partition_spec.h"
#include "table/iceberg/metadata/table_metadata.h"

namespace lakedex::iceberg {

/// One of a write's `partition_by`, such as "day", "month(ts)" or "bucket(16, id)".
struct PartitionTerm {
  /// Throws for a transform that Iceberg lacks.
  static std::vector<PartitionTerm> ParseList(std::string_view text);

  std::string column;
  std::string transform;  ///< As a spec has it: "identity", "month", "bucket[16]".
};

/// The fields of the first spec of a table. Throws if a column is missing, or its type does not suit its transform.
Json NewSpec(const std::vector<PartitionTerm>& terms, const IcebergSchema& schema);

/// A partition spec with the types of its values.
class Partitioning {
 public:
  /// The first of `schemas` that has a source column gives its type.
  Partitioning(int64_t id, Json fields, const std::vector<const Json*>& schemas);

  const PartitionSpec& spec() const { return spec_; }
  const Json& stored() const { return stored_; }
  const std::vector<std::string>& types() const { return types_; }
  /// Throws for a transform that we lack.
  void CheckKnown() const;

  /// For each field, its values in these rows, which have the columns of `schema`.
  std::vector<ColumnPtr> ValuesOf(const arrow::Table& rows, const IcebergSchema& schema) const;
  /// Such as "day=2026-01-02/id_bucket=7", given a list of datums. No other values have the same name.
  std::string NameOf(const Json& values) const;

 private:
  PartitionSpec spec_;
  Json stored_;
  std::vector<std::string> types_;
};

}  // namespace lakedex::iceberg
