#include <arrow/table.h>

#include "base/conform.h"
#include "base/errors.h"
#include "format/parquet/edit.h"

namespace lakedex::pq {
namespace {

TablePtr Concatenate(const std::vector<TablePtr>& tables) { return Unwrap(arrow::ConcatenateTables(tables)); }

/// Which rows of the row group, followed by all of the edit's replacements, make up the edited row group.
std::vector<int64_t> EditedRows(const RowGroup& group, const Edit& edit) {
  auto replaced = std::ranges::lower_bound(edit.replaced, group.first_row);
  auto deleted = std::ranges::lower_bound(edit.deleted, group.first_row);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < group.rows; ++row) {
    if (deleted != edit.deleted.end() && *deleted == group.first_row + row) {
      ++deleted;
    } else if (replaced != edit.replaced.end() && *replaced == group.first_row + row) {
      rows.push_back(group.rows + (replaced++ - edit.replaced.begin()));
    } else {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

TablePtr Edit::WithConstants(const arrow::Table& rows) const {
  std::vector<ColumnPtr> columns = rows.columns();
  for (const auto& [field, value] : constants) columns[field] = ConstantColumn(value, rows.num_rows());
  return arrow::Table::Make(rows.schema(), std::move(columns), rows.num_rows());
}

void Rewrite(const File& parent, const Edit& edit, const SchemaPtr& schema, Writer& writer) {
  const auto write = [&](const arrow::Table& rows) { writer.Append(*edit.WithConstants(rows)); };
  const TablePtr replacements = ConformStored(*edit.replacements, schema);
  TablePtr pending = replacements->Slice(0, 0);
  for (size_t i = 0; i < parent.row_groups().size(); ++i) {
    const TablePtr candidates = Concatenate({parent.Read(i, schema), replacements});
    pending = Concatenate({pending, TakeRows(*candidates, EditedRows(parent.row_groups()[i], edit))});
    const int64_t full = pending->num_rows() - pending->num_rows() % writer.RowGroupRows(*pending);
    write(*pending->Slice(0, full));
    pending = pending->Slice(full);
  }
  write(*Concatenate({pending, ConformStored(*edit.appended, schema)}));
}

}  // namespace lakedex::pq
