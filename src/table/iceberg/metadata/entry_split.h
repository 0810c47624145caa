#pragma once

#include "table/iceberg/metadata/iceberg_schema.h"
#include "table/iceberg/metadata/manifest.h"

namespace lakedex::iceberg {

/// A file of a manifest, read in the columns of `schema`, which outlives it. No deletes apply to it.
class EntrySplit : public SourceSplit {
 public:
  EntrySplit(const TableMetadata& table, const IcebergSchema& schema, Entry entry)
      : SourceSplit(entry.File(table)), schema_(schema), entry_(std::move(entry)) {}

  const Entry& entry() const { return entry_; }
  bool MayAddRows() const override { return false; }

  ScalarPtr PartitionValue(int column) const override;
  ColumnStatistics Statistics(const ColumnPath& column) const override;

 private:
  const IcebergSchema& schema_;
  Entry entry_;
};

}  // namespace lakedex::iceberg
