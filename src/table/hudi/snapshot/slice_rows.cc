#include "table/hudi/snapshot/slice_rows.h"

#include <arrow/table.h>

#include "base/interrupt.h"
#include "format/parquet/file.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/stored_columns.h"

namespace lakedex::hudi {
namespace {

TablePtr Without(const TablePtr& rows, std::span<const int64_t> hidden, int64_t first) {
  if (hidden.empty()) return rows;
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    if (hidden.empty() || hidden[0] != first + row) {
      kept.push_back(row);
    } else {
      hidden = hidden.subspan(1);
    }
  }
  return TakeRows(*rows, kept);
}

}  // namespace

void VisitRows(const Snapshot& table, const FileSlice& slice, const SchemaPtr& columns,
               const std::function<void(const TablePtr&)>& visit) {
  const auto base = OpenBaseFile(table, slice);
  const RowChanges logged = ReadLogChanges(table, slice, base.get(), columns);
  for (size_t i = 0; base && i < base->row_groups().size(); ++i) {
    CheckInterrupt();
    const pq::RowGroup& group = base->row_groups()[i];
    visit(Without(base->Read(i, columns), pq::Within(logged.deleted, group.first_row, group.rows), group.first_row));
  }
  visit(logged.added);
}

}  // namespace lakedex::hudi
