#include "source/hudi/keys/key_search.h"

#include "base/parallel.h"
#include "source/hudi/keys/row_keys.h"

namespace lakedex::hudi {

WantedKeys::WantedKeys(std::span<const std::string_view> keys, std::vector<int64_t> rows)
    : table_(rows.size()), rows_(std::move(rows)) {
  table_.AddEach(keys, rows_, [](int64_t /*row*/, int32_t /*id*/) {});
}

namespace {

KeyMatches FindInGroup(const Snapshot& table, const pq::File& base, const pq::RowGroup& group,
                       const WantedKeys& wanted) {
  KeyMatches matches;
  VisitKeys(table, base, group, [&](int64_t first, std::span<const std::string_view> keys) {
    wanted.Match(keys, [&](int64_t i, int64_t row) {
      matches.rows.push_back(row);
      matches.positions.push_back(first + i);
    });
  });
  return matches;
}

}  // namespace

KeyMatches FindKeys(const Snapshot& table, const pq::File& base, const WantedKeys& wanted) {
  KeyMatches all;
  for (const KeyMatches& part : ParallelMap(
           base.row_groups(), [&](const pq::RowGroup& group) { return FindInGroup(table, base, group, wanted); })) {
    all.rows.insert(all.rows.end(), part.rows.begin(), part.rows.end());
    all.positions.insert(all.positions.end(), part.positions.begin(), part.positions.end());
  }
  return all;
}

}  // namespace lakedex::hudi
