#include "source/hudi/keys/live_keys.h"

#include <arrow/table.h>

#include "base/parallel.h"
#include "source/hudi/keys/row_keys.h"
#include "source/hudi/log/log_merge.h"

namespace lakedex::hudi {

ColumnPtr ReadLiveKeys(const Snapshot& table, const FileSlice& slice) {
  const SchemaPtr columns = KeyColumns(table);
  const auto base = slice.base ? std::make_unique<pq::File>(table.storage(), slice.base->path) : nullptr;
  const pq::Edit edit = slice.logs.empty() ? pq::Edit() : MergeLogs(table, slice, base.get(), columns);
  std::vector<ColumnPtr> pieces(base ? base->row_groups().size() : 0);
  ParallelFor(pieces.size(), [&](size_t i) {
    pieces[i] = KeysOf(table, *base->Read(i, columns));
    const pq::RowGroup& group = base->row_groups()[i];
    const auto deleted = pq::Within(edit.deleted, group.first_row, group.rows);
    if (deleted.empty()) return;
    std::vector<int64_t> kept;
    for (int64_t row = 0; row < group.rows; ++row) {
      if (!std::ranges::binary_search(deleted, group.first_row + row)) kept.push_back(row);
    }
    pieces[i] = TakeRows(pieces[i], kept);
  });
  if (edit.appended) pieces.push_back(KeysOf(table, *edit.appended));
  arrow::ArrayVector chunks;
  for (const ColumnPtr& piece : pieces) chunks.insert(chunks.end(), piece->chunks().begin(), piece->chunks().end());
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::utf8());
}

std::vector<int64_t> FindLiveKeys(const Snapshot& table, const FileSlice& slice, const WantedKeys& wanted) {
  const ColumnPtr column = ReadLiveKeys(table, slice);
  std::vector<std::string_view> keys;
  AppendViews(*column, keys);
  std::vector<int64_t> rows;
  for (const std::string_view key : keys) {
    if (const int64_t row = wanted.RowOf(key); row >= 0) rows.push_back(row);
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

}  // namespace lakedex::hudi
