#include "write/plan/moves.h"

#include <arrow/array/builder_primitive.h>

#include <algorithm>
#include <map>

#include "base/errors.h"

namespace lakedex {
namespace {

RowsAt Merged(const RowsAt& left, const RowsAt& right) {
  RowsAt all;
  for (size_t i = 0, j = 0; i < left.rows.size() || j < right.rows.size();) {
    const bool is_left = j == right.rows.size() || (i < left.rows.size() && left.positions[i] < right.positions[j]);
    const RowsAt& from = is_left ? left : right;
    size_t& next = is_left ? i : j;
    all.Add(from.rows[next], from.positions[next]);
    ++next;
  }
  return all;
}

}  // namespace

void MoveUpdates(const Batch& batch, Resolution& resolution) {
  std::map<std::string, std::vector<int64_t>> unplaced;
  for (auto& [partition, rows] : std::exchange(resolution.unplaced, {})) unplaced[partition] = std::move(rows);
  std::vector<bool> has_moved(batch.keys.keys.size());
  for (GroupChanges& changes : resolution.groups) {
    const RowsAt updates = std::exchange(changes.updates, {});
    RowsAt moved;
    for (size_t i = 0; i < updates.rows.size(); ++i) {
      (has_moved[updates.rows[i]] ? changes.updates : moved).Add(updates.rows[i], updates.positions[i]);
      has_moved[updates.rows[i]] = true;
    }
    if (moved.rows.empty()) continue;
    std::ranges::copy(moved.rows, std::back_inserter(unplaced[changes.file.partition]));
    changes.deletes = Merged(changes.deletes, moved);
  }
  for (auto& [partition, rows] : unplaced) {
    std::ranges::sort(rows);
    resolution.unplaced.push_back({partition, std::move(rows)});
  }
}

void AddOrigins(const BatchRules& rules, const Resolution& resolution, Batch& batch) {
  const bool is_delete = rules.settings.operation == Operation::kDelete;
  if (!rules.shape.takes_origins || is_delete || !(rules.shape.needs_origins || rules.IsNarrow(batch))) return;
  const size_t count = batch.keys.keys.size();
  std::vector<bool> is_inserted(count);
  for (const PartitionRows& partition : resolution.unplaced) {
    for (const int64_t row : partition.rows) is_inserted[row] = true;
  }
  std::vector<std::string_view> files(count);
  std::vector<int64_t> positions(count);
  std::vector<bool> has_origin(count);
  for (const GroupChanges& changes : resolution.groups) {
    for (size_t i = 0; i < changes.deletes.rows.size(); ++i) {
      const int64_t row = changes.deletes.rows[i];
      if (!is_inserted[row]) continue;
      files[row] = changes.file.file_id;
      positions[row] = changes.deletes.positions[i];
      has_origin[row] = true;
    }
  }
  arrow::Int64Builder numbers;
  Check(numbers.AppendValues(positions, has_origin));
  batch.rows = WithColumn(*WithColumn(*batch.rows, steering::kOriginFile, StringColumn(files)),
                          steering::kOriginPosition, AsColumn(Unwrap(numbers.Finish())));
}

}  // namespace lakedex
