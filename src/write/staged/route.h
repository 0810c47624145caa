#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "write/staged/batch_site.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskOutline, partition, file_id, slice, to_log, updates, deletes, inserts,
                                   has_positions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Commit, inserted, updated, deleted, stale, unchecked, lookup)

/// A share of the rows, resolved against the table, and laid out for the tasks that will write them.
struct Routed {
  /// `numbers` are those of the batch's rows in the input.
  static Routed Write(const BatchSite& site, const Batch& batch, Resolution resolution,
                      std::span<const int64_t> numbers);

  /// Each task's updates and deletes, tagged with their positions, and then its inserts, tagged with their numbers.
  /// The rows are in the table's columns, followed by their keys unless KeyColumnOf() finds those among them.
  Run run;
  std::vector<TaskOutline> tasks;  ///< By partition and file id. One without an id has a partition's unplaced rows.
  double row_bytes = 1;
  std::vector<FileSlice> to_compact;
  Commit counts;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Routed, run, tasks, row_bytes, to_compact, counts)

/// The name of the column whose values are the record keys, or else "".
std::string KeyColumnOf(const BatchRules& rules);

struct RouteTask {
  const std::vector<Extent>& inputs() const { return rows.extents; }

  Share rows;
  bool is_regrouped = false;
  bool checks_all = false;         ///< See BatchRules::Resolve().
  std::set<std::string> replaced;  ///< Likewise.
};

std::vector<Routed> RouteShares(const BatchSite& site, const std::vector<RouteTask>& tasks);

void AddRouteJobs(Jobs& jobs);

}  // namespace lakedex
