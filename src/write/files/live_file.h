#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/columns.h"
#include "lakedex/source.h"
#include "source/block.h"

/// The data files of a table whose files never change, and whose rows are deleted by their positions.
namespace lakedex {

/// In a table that tracks its rows, these two columns follow its own while rows are copied.
inline constexpr const char* kRowIdColumn = "_lakedex_row_id";
inline constexpr const char* kRowVersionColumn = "_lakedex_row_version";

/// What a write calls a file of the table at `table`. It has no slash.
std::string FileIdOf(std::string_view table, std::string_view location);

/// Thread-safe.
class LiveFile {
 public:
  explicit LiveFile(std::shared_ptr<const SourceSplit> of) : split(std::move(of)) {}

  /// Ascending. They are read once.
  const std::vector<int64_t>& deleted() const;

  std::shared_ptr<const SourceSplit> split;
  std::string partition;
  std::function<std::optional<int64_t>()> recorded_rows;  ///< With the deleted ones.
  int64_t deleted_rows = 0;                               ///< At most so many.
  /// A row that stores no id or version of its own has this id plus its position, and this version.
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> row_version;

 private:
  mutable std::once_flag read_;
  mutable std::vector<int64_t> deleted_;
};

/// Reads a Parquet file by positions, whether or not its rows are deleted. Thread-safe.
class FileRows {
 public:
  /// `request` has all the columns that may be asked for.
  FileRows(std::shared_ptr<const ReadRequest> request, const LiveFile& file, const SchemaPtr& columns);

  /// The positions at which each row group starts, and then the count of all rows.
  const std::vector<int64_t>& starts() const { return starts_; }
  size_t row_groups() const { return blocks_.size(); }

  /// A column that the table lacks is null, and one that is wanted in a wider type comes in that.
  ColumnPtr ReadColumn(size_t row_group, const arrow::Field& column) const;
  TablePtr ReadRowGroup(size_t row_group) const;
  /// The positions ascend.
  TablePtr ReadAt(std::span<const int64_t> positions) const;

 private:
  ColumnPtr Read(size_t row_group, const arrow::Field& column, std::span<const int32_t> rows) const;
  TablePtr Read(size_t row_group, std::span<const int32_t> rows) const;
  std::vector<int32_t> AllRows(size_t row_group) const;

  std::shared_ptr<const ReadRequest> request_;
  const LiveFile& file_;
  SchemaPtr columns_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<int64_t> starts_;
};

}  // namespace lakedex
