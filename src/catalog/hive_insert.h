#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

/// Adds files to a Hive table. Each file appears whole, but as in Hive, several do not appear at once.
namespace lakedex::catalog {

struct HiveInsert {
  Catalog& catalog;
  const TableInfo& table;
  const Options& options;
  bool overwrites = false;  ///< The partitions that get files lose those that they had.
};

/// `rows` has the table's columns. `fixed` is a partition to overwrite even if there are no rows.
void InsertRows(const HiveInsert& insert, const arrow::Table& rows, const std::optional<hive::PartitionValues>& fixed);

/// Copies a file, or those in a folder, as they are; with `moves`, it then deletes them.
void LoadFiles(const HiveInsert& insert, const std::string& location, const hive::PartitionValues& partition,
               bool moves);

}  // namespace lakedex::catalog
