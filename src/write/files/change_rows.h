#pragma once

#include <span>

#include "write/core/batch.h"
#include "write/core/group_changes.h"
#include "write/files/file_format.h"
#include "write/files/file_snapshot.h"

namespace lakedex {

/// These columns of `rows`, by the names that files give them.
TablePtr AsStored(const arrow::Table& rows, std::span<const FileFormat::Column> columns);

/// The rows of the changes to one file, in the columns of FileFormat::rows.
class ChangeRows {
 public:
  ChangeRows(const FileSnapshot& table, const FileFormat& format, const GroupChanges& changes, const Batch& batch);

  /// A column that the batch lacks is null, unless the format checks or records whole rows.
  const TablePtr& updated() const { return updated_; }
  /// A row that has moved here has its id, and the values that the batch lacks, from where it was.
  const TablePtr& inserted() const { return inserted_; }
  /// Each row that goes or comes, as a file holds it, with a last column `_change_type`.
  TablePtr Feed() const;

 private:
  SchemaPtr LackingColumns() const;
  TablePtr ReadOld(std::span<const int64_t> positions, const SchemaPtr& columns) const;
  TablePtr ReadOrigins(const SchemaPtr& columns) const;
  TablePtr Complete(std::span<const int64_t> rows, const TablePtr& stored) const;

  struct Origin {
    std::string_view file_id;  ///< Empty for a new row.
    int64_t position = 0;
    int64_t number = 0;
  };
  std::vector<Origin> OriginsOf(std::span<const int64_t> rows, TablePtr& memory) const;

  const FileSnapshot& table_;
  const FileFormat& format_;
  const GroupChanges& changes_;
  const Batch& batch_;
  TablePtr updated_;
  TablePtr inserted_;
};

}  // namespace lakedex
