#pragma once

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <vector>

#include "base/columns.h"
#include "base/errors.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "source/merge_rules.h"
#include "source/ordering.h"

namespace lakedex {

/// Where a stored row is, in one version of a table.
struct RowAddress {
  static constexpr int64_t kNoFile = -1;

  int64_t file = kNoFile;  ///< An index into Batch::files.
  int64_t position = 0;    ///< In the base file. The rows that only logs hold have negative ones.
};

/// The rows of a write, checked and in the table's types. Every later stage names a row by its number here.
struct Batch {
  bool IsDelete(int64_t row) const { return !deletes.empty() && deletes[row]; }
  bool HasGap(int64_t row) const { return !gaps.empty() && gaps[row]; }
  bool HasAddress(int64_t row) const { return !addresses.empty() && addresses[row].file != RowAddress::kNoFile; }

  TablePtr rows;  ///< A delete or a partial update has only some of the table's columns.
  ColumnPtr key_column;
  KeyBatch keys;               ///< A row that is in none of its partitions has lost to another.
  bool has_partitions = true;  ///< If not, all rows are listed under "".
  std::vector<bool> deletes;   ///< Empty if no row is a delete.
  std::vector<bool> gaps;      ///< The rows that a reader of a log would fill in; see GapRule. Empty if there are none.
  Ordering ordering;           ///< Against stored rows.
  Ordering combining;          ///< Among these rows.
  std::vector<RowAddress> addresses;  ///< Empty if the rows go by key.
  std::vector<FileSlice> files;
};

/// `rows` in the columns of `schema`. A column that they lack is null, except for kDeleteMark, which is false.
inline TablePtr PadRows(const arrow::Table& rows, const SchemaPtr& schema) {
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : schema->fields()) {
    ColumnPtr column = rows.GetColumnByName(field->name());
    if (!column && field->name() == kDeleteMark)
      column = AsColumn(Unwrap(arrow::MakeArrayFromScalar(arrow::BooleanScalar(false), rows.num_rows())));
    columns.push_back(column ? column : NullColumn(field->type(), rows.num_rows()));
  }
  return arrow::Table::Make(schema, std::move(columns), rows.num_rows());
}

}  // namespace lakedex
