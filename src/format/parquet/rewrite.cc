#include <arrow/table.h>

#include "base/conform.h"
#include "base/errors.h"
#include "format/parquet/edit.h"

namespace lakedex::pq {
namespace {

TablePtr Concatenate(const std::vector<TablePtr>& tables) { return Unwrap(arrow::ConcatenateTables(tables)); }

}  // namespace

void Rewrite(const File& parent, const Edit& edit, const SchemaPtr& schema, Writer& writer) {
  const auto write = [&](const arrow::Table& rows) { writer.Append(*edit.WithConstants(rows)); };
  const TablePtr replacements = ConformStored(*edit.replacements, schema);
  TablePtr pending = replacements->Slice(0, 0);
  for (size_t i = 0; i < parent.row_groups().size(); ++i) {
    const TablePtr candidates = Concatenate({parent.Read(i, schema), replacements});
    pending = Concatenate({pending, TakeRows(*candidates, edit.EditedRows(parent.row_groups()[i]))});
    const int64_t full = pending->num_rows() - pending->num_rows() % writer.RowGroupRows(*pending);
    write(*pending->Slice(0, full));
    pending = pending->Slice(full);
  }
  write(*Concatenate({pending, ConformStored(*edit.appended, schema)}));
}

}  // namespace lakedex::pq
