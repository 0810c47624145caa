#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/columns.h"
#include "format/parquet/writer.h"
#include "write/core/file_change.h"

namespace lakedex {

/// How a table format lays out the data files of one schema. Thread-safe.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  /// What the table is to record of a file, which has all its rows by now.
  virtual std::string Describe(const pq::Writer& writer, int64_t rows) const = 0;
  /// What it is to record of the partition of a new file, given one of the file's rows.
  virtual std::string DescribePartition(const arrow::Table& /*row*/) const { return ""; }
  virtual std::shared_ptr<const pq::Layout> LayoutFor(const arrow::Schema& stored) const {
    return pq::Layout::For(stored);
  }
  /// Throws if the table does not allow one of these whole rows.
  virtual void CheckRows(const arrow::Table& /*rows*/) const {}
  /// Where the changes that go with a data file are recorded, if `records_changes`.
  virtual std::string FeedPathOf(const std::string& /*data_path*/) const { return ""; }

  struct Column {
    FieldPtr field;   ///< As the engine has it.
    FieldPtr stored;  ///< With the names and the ids that files give it.
  };

  SchemaPtr rows;               ///< The table's columns, and then those that track its rows, if it has them.
  std::vector<Column> columns;  ///< Those that a file holds.
  bool checks_rows = false;
  bool records_changes = false;
  bool keeps_lineage = true;  ///< The files' columns go by the table's names, as lineage needs.
  bool widens = false;        ///< Older files have narrower types than readers would take, so each is written anew.
};

/// What FileChange::details holds.
struct FileDetails {
  static FileDetails Of(const FileChange& file) { return nlohmann::json::from_cbor(file.details); }
  std::string Packed() const {
    std::string packed;
    nlohmann::json::to_cbor(*this, packed);
    return packed;
  }

  std::string statistics;  ///< What FileFormat::Describe() gave.
  std::string partition;   ///< For a file of new rows, what FileFormat::DescribePartition() gave.
  /// If the old file stays: a deletion vector of all the rows that are now gone from it, and their count.
  std::string vector;
  int64_t deleted_rows = 0;
  std::string feed_path;
  int64_t feed_bytes = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(FileDetails, statistics, partition, vector, deleted_rows, feed_path, feed_bytes)
};

}  // namespace lakedex
