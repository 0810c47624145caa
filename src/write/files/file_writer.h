#pragma once

#include <memory>
#include <span>

#include "format/parquet/edit.h"
#include "shuffle/pieces.h"
#include "write/core/writable_snapshot.h"
#include "write/files/file_format.h"
#include "write/files/file_snapshot.h"

namespace lakedex {

/// Stores the changes to a file as a splice, or else as a deletion vector; and new rows as a new file.
class FileWriter final : public GroupWriter {
 public:
  FileWriter(const FileSnapshot& table, const TableSchema& schema);

  /// The columns that Store() takes.
  const SchemaPtr& schema() const { return format_->rows; }

  FileChange Write(const GroupChanges& changes, const Batch& batch) const override;
  int64_t EncodedBytes(const Batch& batch, std::span<const int64_t> rows) const override;

  /// Writes the live rows of a file anew, as `file`.
  FileChange Fold(const FileSlice& slice, FileChange file) const;
  /// Writes the next `count` rows, which the table held before.
  void Store(RowCutter& rows, int64_t count, FileChange& file) const;

 private:
  TablePtr ToStored(const arrow::Table& rows) const;
  pq::Edit EditOf(const GroupChanges& changes, const Batch& batch, const TablePtr& updated,
                  const TablePtr& inserted) const;
  std::vector<int> SourcesIn(const pq::File& parent, const pq::Edit& edit) const;
  void Splice(const LiveFile& old, pq::Edit edit, FileChange& file, FileDetails& details) const;
  void Finish(pq::Writer& writer, int64_t rows, pq::KeyValues footer, FileChange& file, FileDetails& details) const;

  const FileSnapshot& table_;
  std::unique_ptr<const FileFormat> format_;
  SchemaPtr stored_schema_;
  std::shared_ptr<const pq::Layout> layout_;
};

}  // namespace lakedex
