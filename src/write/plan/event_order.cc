#include "write/plan/event_order.h"

#include <algorithm>

#include "format/debezium/position.h"

namespace lakedex {

std::vector<int64_t> OrderEvents(std::span<const RowEvent> events, std::span<const int64_t> first_rows) {
  const auto is_tombstone = [&](int64_t row) { return events[row].kind == RowEvent::Kind::kTombstone; };
  std::vector<int64_t> order = Sequence(std::ssize(events));
  const bool has_positions =
      std::ranges::all_of(order, [&](int64_t row) { return is_tombstone(row) || !events[row].position.empty(); });
  // By key, the last row that leaves a tombstone before it nothing to say.
  std::vector<int64_t> explained_before(events.size(), -1);
  for (const int64_t row : order) {
    if (events[row].position.empty()) continue;
    int64_t& before = explained_before[first_rows[row]];
    before = std::max(before, events[row].deletes() ? INT64_MAX : row);
  }
  std::erase_if(order, [&](int64_t row) { return is_tombstone(row) && row < explained_before[first_rows[row]]; });
  if (!has_positions) return order;
  const auto tombstones = std::ranges::stable_partition(order, std::not_fn(is_tombstone));
  const auto is_earlier = [&](int64_t left, int64_t right) {
    return debezium::ComparePositions(events[left].position, events[right].position) < 0;
  };
  if (!std::is_sorted(order.begin(), tombstones.begin(), is_earlier))
    std::stable_sort(order.begin(), tombstones.begin(), is_earlier);
  return order;
}

}  // namespace lakedex
