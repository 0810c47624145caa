#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "format/parquet/layout.h"
#include "storage/storage.h"

namespace lakedex::pq {

using KeyValues = std::map<std::string, std::string, std::less<>>;

struct ByteRange {
  int64_t offset = 0;
  int64_t length = 0;
};

struct RowGroup {
  int64_t first_row = 0;
  int64_t rows = 0;
  std::span<const thrift::Value> chunks;  ///< The footer's entry for each leaf.
};

/// An open Parquet file with its footer parsed. Thread-safe.
class File {
 public:
  /// `name` is for messages.
  File(std::shared_ptr<InputFile> input, std::string name);
  File(const Storage& storage, std::string_view path) : File(storage.Open(path), storage.Locate(path)) {}

  const std::string& name() const { return name_; }
  InputFile& input() const { return *input_; }
  const std::shared_ptr<const Layout>& layout() const { return layout_; }
  const KeyValues& key_values() const { return key_values_; }
  const std::vector<RowGroup>& row_groups() const { return row_groups_; }
  int64_t rows() const { return row_groups_.empty() ? 0 : row_groups_.back().first_row + row_groups_.back().rows; }

  /// One row group, decoded by Arrow, in the columns and types of `schema`; see ConformStored().
  TablePtr Read(size_t row_group, const SchemaPtr& schema) const;
  /// The same for some leaves, in the file's own types.
  TablePtr ReadLeaves(size_t row_group, const std::vector<int>& leaves) const;

 private:
  void ParseFooter();

  std::shared_ptr<InputFile> input_;
  std::string name_;
  thrift::Value footer_;  ///< Less the key-value pairs, which hold megabytes of bloom filter.
  KeyValues key_values_;
  std::shared_ptr<const Layout> layout_;
  std::vector<RowGroup> row_groups_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<parquet::FileMetaData> arrow_metadata_;
};

/// Where the pages of a footer's column chunk are.
ByteRange RangeOf(const thrift::Value& chunk);

/// The part of ascending `positions` that falls in [first_row, first_row + rows).
std::span<const int64_t> Within(std::span<const int64_t> positions, int64_t first_row, int64_t rows);

}  // namespace lakedex::pq
