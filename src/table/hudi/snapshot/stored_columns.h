#pragma once

#include <map>
#include <memory>

#include "format/parquet/file.h"
#include "lakedex/source.h"
#include "table/hudi/snapshot/snapshot.h"

/// From the columns of a base file or a log block to those of the table.
namespace lakedex::hudi {

/// For a file that has the table's columns under their names.
std::vector<FieldMapping> MappingByHudiRules(const arrow::FieldVector& fields, const TableConfig& config);

/// For a file from before a rename, or one whose partition columns are in its folder's name alone.
class StoredColumns final : public pq::ColumnView {
 public:
  /// For a file in `partition` that the instant wrote; null if its columns can be taken as they are.
  static std::shared_ptr<const StoredColumns> Of(const Snapshot& table, const std::string& partition,
                                                 std::string_view instant);

  std::vector<FieldMapping> MappingOf(const arrow::FieldVector& fields) const;

  bool renames() const override { return renames_; }
  std::vector<std::string> StoredNames(const arrow::Schema& schema) const override;
  TablePtr Conform(const arrow::Table& stored, const SchemaPtr& schema) const override;

  StoredColumns(const Snapshot& table, const std::string& partition, std::string_view instant);

 private:
  const Snapshot& table_;
  std::string instant_;
  bool renames_;
  std::map<std::string, ColumnPtr> partition_values_;  ///< One row of each.
};

/// The base file at `path`, whose rows are read in the table's columns. An ORC file is converted in memory.
std::unique_ptr<pq::File> OpenBaseFile(const Snapshot& table, const std::string& path);
/// Null if the slice has none.
std::unique_ptr<pq::File> OpenBaseFile(const Snapshot& table, const FileSlice& slice);

/// The columns that the table's files leave out, since the folders have their values.
std::vector<std::string> DroppedColumns(const TableConfig& config);

}  // namespace lakedex::hudi
