#include "format/parquet/edit.h"

#include <arrow/table.h>

#include <algorithm>
#include <array>

#include "format/parquet/chunk_reader.h"
#include "storage/prefetch.h"
#include "storage/server_copy.h"

namespace lakedex::pq {

TablePtr Edit::WithConstants(const arrow::Table& rows) const {
  std::vector<ColumnPtr> columns = rows.columns();
  for (const auto& [field, value] : constants) columns[field] = ConstantColumn(value, rows.num_rows());
  return arrow::Table::Make(rows.schema(), std::move(columns), rows.num_rows());
}

std::vector<int64_t> Edit::EditedRows(const RowGroup& group, bool replaces) const {
  auto next_replaced = replaces ? std::ranges::lower_bound(replaced, group.first_row) : replaced.end();
  auto next_deleted = std::ranges::lower_bound(deleted, group.first_row);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < group.rows; ++row) {
    if (next_deleted != deleted.end() && *next_deleted == group.first_row + row) {
      ++next_deleted;
    } else if (next_replaced != replaced.end() && *next_replaced == group.first_row + row) {
      rows.push_back(group.rows + (next_replaced++ - replaced.begin()));
    } else {
      rows.push_back(row);
    }
  }
  return rows;
}

std::shared_ptr<const void> PrefetchForEdit(const File& parent, const Edit& edit, bool splices, const OutputFile& out,
                                            int also_read) {
  if (!IsRemote(parent.input())) return nullptr;
  const int64_t least_copy_bytes = LeastServerCopyBytes(out);
  std::vector<arrow::io::ReadRange> ranges;
  for (const RowGroup& group : parent.row_groups()) {
    const bool moves_rows = !splices || !Within(edit.deleted, group.first_row, group.rows).empty();
    std::vector<int32_t> replaced;
    for (const int64_t position : Within(edit.replaced, group.first_row, group.rows))
      replaced.push_back(static_cast<int32_t>(position - group.first_row));
    for (int i = 0; i < std::ssize(group.chunks); ++i) {
      const int field = parent.layout()->leaves()[i].field;
      const auto source = std::ranges::find(edit.sources, field);
      const int column = edit.sources.empty() ? field : static_cast<int>(source - edit.sources.begin());
      const bool is_rewritten =
          moves_rows || field == also_read || (!edit.sources.empty() && source == edit.sources.end());
      if (!is_rewritten && (replaced.empty() || edit.unchanged.contains(column))) continue;
      const bool is_whole = is_rewritten || least_copy_bytes == 0 || RangeOf(group.chunks[i]).length < least_copy_bytes;
      std::ranges::copy(
          is_whole ? RangesOf(group, std::array{i}) : ChunkReader(parent, group, i).RangesOfRows(replaced),
          std::back_inserter(ranges));
    }
  }
  return Prefetch(parent.input(), ranges);
}

}  // namespace lakedex::pq
