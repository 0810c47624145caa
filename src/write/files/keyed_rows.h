#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "write/core/writable_snapshot.h"

namespace lakedex {

/// The RowFormat of a FileSnapshot.
class KeyedRows : public RowFormat {
 public:
  /// Gives the partition of a row with these values in the columns that decide it.
  using Namer = std::function<std::string(std::span<const ScalarPtr> values)>;

  KeyedRows(const TableShape& shape, TableSchema after, Namer name_of);

  bool CanIdentifyBy(const arrow::DataType& type) const override;
  ColumnPtr Keys(const arrow::Table& rows) const override;
  ColumnPtr StoredKeys(const arrow::Table& rows) const override;
  std::vector<PartitionRows> Partition(const arrow::Table& rows) const override;
  void CheckPartitions(const std::vector<PartitionRows>& /*partitions*/) const override {}
  /// Rows follow their partition values, so none needs those of its partition.
  std::vector<ColumnPtr> PartitionValues(const std::string& /*partition*/) const override { return {}; }

 protected:
  /// The columns whose values decide each row's partition.
  virtual std::vector<ColumnPtr> PartitionColumns(const arrow::Table& rows) const;

 private:
  std::vector<std::string> key_;
  std::vector<std::string> partition_;
  Namer name_of_;
};

}  // namespace lakedex
