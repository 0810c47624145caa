#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/hadoop/cell_codec.h"

namespace lakedex::hadoop {

/// The ways in which Hive stores a table.
struct StorageFormat {
  /// By its name in STORED AS, or its input format's or storage handler's class. Throws, listing the known ones.
  static const StorageFormat& Find(std::string_view name);
  /// Throws, listing those that will do, unless this format can be read through that SerDe.
  void CheckSerDe(std::string_view serde) const;

  std::string_view name;  ///< As SplitFile::format spells it; or "hbase".
  std::string_view input_class;
  std::string_view output_class;
  std::vector<std::string_view> serdes;  ///< The default first.
};

inline constexpr const char* kHBaseHandler = "org.apache.hadoop.hive.hbase.HBaseStorageHandler";
inline constexpr const char* kCsvSerDe = "org.apache.hadoop.hive.serde2.OpenCSVSerde";

namespace property {
inline constexpr const char* kSerDe = "serialization.lib";
inline constexpr const char* kColumns = "columns";
inline constexpr const char* kColumnTypes = "columns.types";
}  // namespace property

/// Sets the properties that name a file's columns.
void SetColumns(Options& properties, std::span<const std::string> names, std::span<const std::string> types);
/// The columns that the properties name.
SchemaPtr SchemaOf(const Options& properties);

/// Between Arrow and the rows of a text, sequence or RC file, or the cells of an HBase table. Thread-safe.
class SerDe {
 public:
  SerDe(std::string_view format, const Options& properties);

  const SchemaPtr& schema() const { return schema_; }
  bool is_binary() const { return is_binary_; }

  /// Some `columns` of whole rows.
  TablePtr DecodeRows(const Cells& rows, std::span<const int> columns) const;
  /// Given the cells of each of `columns`.
  TablePtr DecodeCells(std::span<const Cells> cells, std::span<const int> columns, int64_t rows) const;

  /// `batch` has the types of schema().
  void EncodeRow(const arrow::RecordBatch& batch, int64_t row, std::string& out) const;
  void EncodeCell(const arrow::RecordBatch& batch, int column, int64_t row, std::string& out) const;

 private:
  std::vector<HiveType> types_;
  SchemaPtr schema_;
  bool is_binary_;
  std::unique_ptr<CellCodec> codec_;
};

}  // namespace lakedex::hadoop
