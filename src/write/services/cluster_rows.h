#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/columns.h"
#include "source/hudi/snapshot.h"
#include "write/services/cluster_plan.h"

namespace lakedex {

/// Throws, naming the column, if the table's rows cannot be put in this order.
void CheckOrder(const hudi::Snapshot& table, const RowOrder& order);

/// The rows of some slices, each under a number, to be read in any order. Only their logs are held in memory.
class ClusterRows {
 public:
  ClusterRows(const hudi::Snapshot& table, const std::vector<FileSlice>& slices);

  /// The numbers of all rows. It holds the columns to sort by, and no others.
  std::vector<int64_t> InOrder(const RowOrder& order) const;
  /// With the meta columns. It reads each row group that has one of the rows.
  TablePtr Take(std::span<const int64_t> numbers) const { return Take(numbers, schema_); }

 private:
  /// Its rows are numbered from `first` on: those of the base file, hidden ones too, and then the logged ones.
  struct Source {
    std::string base;
    int64_t first = 0;
    int64_t base_rows = 0;
    std::vector<int64_t> hidden;
    TablePtr logged;
  };

  Source Open(const FileSlice& slice) const;
  TablePtr Take(std::span<const int64_t> numbers, const SchemaPtr& columns) const;
  TablePtr TakeFrom(const Source& source, std::span<const int64_t> ascending, const SchemaPtr& columns) const;

  const hudi::Snapshot& table_;
  SchemaPtr schema_;
  std::vector<Source> sources_;
};

}  // namespace lakedex
