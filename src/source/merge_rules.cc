#include "source/merge_rules.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/conform.h"

namespace lakedex {

void DeleteMarker::Mark(const arrow::Table& rows, std::vector<bool>& deletes) const {
  const ColumnPtr given = rows.GetColumnByName(column);
  if (!given || arrow::is_nested(given->type()->id())) return;
  const ColumnPtr texts = Conform(given, arrow::Field(column, arrow::utf8()), Origin::kJava);
  std::vector<std::string_view> views;
  AppendViews(*texts, views);
  for (size_t row = 0; row < views.size(); ++row) {
    if (std::ranges::find(values, views[row]) == values.end()) continue;
    deletes.resize(views.size());
    deletes[row] = true;
  }
}

std::vector<bool> GapRule::Find(const arrow::ChunkedArray& column) const {
  std::vector<bool> gaps;
  const bool may_have_gaps =
      kind == Kind::kNulls ? column.null_count() > 0 : is_on() && arrow::is_binary_like(column.type()->id());
  if (!may_have_gaps) return gaps;
  for (const ArrayPtr& chunk : column.chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      gaps.push_back(kind == Kind::kNulls ? chunk->IsNull(row)
                                          : static_cast<const arrow::BinaryArray&>(*chunk)[row] == placeholder);
    }
  }
  return gaps;
}

}  // namespace lakedex
