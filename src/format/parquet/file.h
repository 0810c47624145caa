#pragma once

#include <arrow/io/interfaces.h>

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

/// How a table finds its columns in a file that has them under other names, or lacks some that are not null.
class ColumnView {
 public:
  virtual ~ColumnView() = default;
  /// Whether a name in the file may mean another column than it does in the table.
  virtual bool renames() const = 0;
  /// The file's top-level columns that hold those of `schema`.
  virtual std::vector<std::string> StoredNames(const arrow::Schema& schema) const = 0;
  /// From those columns to the ones of `schema`.
  virtual TablePtr Conform(const arrow::Table& stored, const SchemaPtr& schema) const = 0;
};

/// An open Parquet file with its footer parsed. Thread-safe.
class File {
 public:
  /// `name` is for messages.
  File(std::shared_ptr<InputFile> input, std::string name);
  File(const Storage& storage, std::string_view path) : File(storage.Open(path), storage.Locate(path)) {}

  const std::string& name() const { return name_; }
  InputFile& input() const { return *input_; }
  const std::shared_ptr<const Layout>& layout() const { return footer_->layout; }
  const KeyValues& key_values() const;
  const std::vector<RowGroup>& row_groups() const { return footer_->row_groups; }
  int64_t rows() const { return footer_->rows; }

  /// INT96 times are read in microseconds, which hold any year. Those of these columns will have nanoseconds instead,
  /// which hold the years 1677 to 2262. Call it before anything is read.
  void UseNanoseconds(std::set<int> fields);
  /// Read() and ReadAt() will go by the view, which may be null. Call it before anything is read.
  void UseView(std::shared_ptr<const ColumnView> view) { view_ = std::move(view); }
  bool has_renamed_columns() const { return view_ && view_->renames(); }

  /// The footer for Arrow's reader, to which INT96 times are plain bytes; see Layout::FromStored().
  std::shared_ptr<parquet::FileMetaData> arrow_metadata() const;

  /// One row group, decoded by Arrow, in the columns and types of `schema`; see ConformStored().
  TablePtr Read(size_t row_group, const SchemaPtr& schema) const;
  /// The same for some leaves, in the file's own types.
  TablePtr ReadLeaves(size_t row_group, const std::vector<int>& leaves) const;

 private:
  struct Footer {
    explicit Footer(std::string_view stored, std::set<int> nano_fields = {});

    thrift::Value fields;  ///< Less the key-value pairs, which hold megabytes of bloom filter.
    std::shared_ptr<const Layout> layout;
    std::vector<RowGroup> row_groups;
    int64_t rows = 0;
  };

  std::shared_ptr<InputFile> input_;
  std::string name_;
  std::shared_ptr<const Footer> footer_;
  std::shared_ptr<const ColumnView> view_;
  mutable std::mutex mutex_;
  mutable BufferPtr stored_footer_;  ///< Until the key-value pairs are asked for.
  mutable KeyValues key_values_;
  mutable std::shared_ptr<parquet::FileMetaData> arrow_metadata_;
};

/// As File::rows(), but it reads only the start of a long footer.
int64_t CountRows(const std::shared_ptr<InputFile>& input, const std::string& name);

/// Where the pages of a footer's column chunk are.
ByteRange RangeOf(const thrift::Value& chunk);
std::vector<arrow::io::ReadRange> RangesOf(const RowGroup& group, std::span<const int> leaves);

/// The part of ascending `positions` that falls in [first_row, first_row + rows).
std::span<const int64_t> Within(std::span<const int64_t> positions, int64_t first_row, int64_t rows);

}  // namespace lakedex::pq
