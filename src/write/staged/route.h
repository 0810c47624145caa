#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/base64.h"
#include "write/core/key_changes.h"
#include "write/plan/resolve.h"
#include "write/plan/route.h"
#include "write/staged/batch_context.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupPlan, partition, file_id, slice, to_log, updates, deletes, inserts,
                                   has_positions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Commit, inserted, updated, deleted, stale, unchecked, lookup)

/// A share of the rows, resolved against the table, and laid out for the tasks that will write them.
struct Routed {
  /// `numbers` are those of the batch's rows in the input, or empty if their order is the batch's.
  static Routed Write(const BatchContext& context, const Batch& batch, Resolution resolution,
                      std::span<const int64_t> numbers);

  /// Each group's updates and deletes, tagged with their positions, and then its inserts, tagged with their numbers.
  /// The rows have the batch's columns, followed by their keys unless RowFormat::key_as_column names those.
  Run run;
  /// Its groups are sorted by partition and file id. One without an id has a partition's unplaced rows.
  WritePlan plan;
  std::vector<KeyList> reindexed;
  bool needs_whole_rows = false;  ///< See Resolution.
};
/// A share changes nothing else in the ledger. NOLINTBEGIN(readability-identifier-naming)
inline void to_json(nlohmann::json& json, const LedgerEdit& edit) { json = ToBase64(edit.deletes); }
inline void from_json(const nlohmann::json& json, LedgerEdit& edit) {
  edit.deletes = FromBase64(json.get<std::string>());
}
// NOLINTEND(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WritePlan, groups, row_bytes, to_compact, repeats_keys, is_narrow, counts, ledger)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Routed, run, plan, reindexed, needs_whole_rows)

struct RouteTask {
  const std::vector<Extent>& inputs() const { return rows.extents; }

  Share rows;
  bool is_regrouped = false;
  RouteRules how;
};

std::vector<Routed> RouteShares(const BatchContext& context, const std::vector<RouteTask>& tasks);

void AddRouteJobs(Jobs& jobs);

}  // namespace lakedex
