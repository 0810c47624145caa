#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/hudi/plans/plans.h"
#include "table/hudi/snapshot/snapshot.h"
#include "write/core/row_order.h"

namespace lakedex::hudi {

inline constexpr const char* kSortColumnsOption = "hoodie.clustering.plan.strategy.sort.columns";
inline constexpr const char* kLayoutOption = "hoodie.layout.optimize.strategy";

struct ClusterSettings {
  ClusterSettings(const Options& options, int64_t max_file_bytes);

  RowOrder order;
  int64_t target_bytes;
  int64_t small_bytes;  ///< Larger files are left alone.
  int64_t group_bytes;
  std::optional<int64_t> max_groups;
  std::vector<std::string> partitions;  ///< All of them if empty.
};

/// Slices of one partition whose rows are written anew together.
struct ClusterGroup {
  std::vector<FileSlice> slices;
  int64_t files = 1;
};

struct ClusterPlan {
  std::vector<FileSlice> Inputs() const;

  std::vector<ClusterGroup> groups;
  RowOrder order;
};

/// Leaves out the groups that a pending service has, and those that the same clustering would write as they are.
/// With `keeps_buckets`, each file group becomes one new one.
ClusterPlan PlanClustering(const Snapshot& table, const ClusterSettings& settings, bool keeps_buckets);

std::string ClusterPlanFile(const Storage& table, const ClusterPlan& plan);
/// Its slices are the table's newest. Only a plan of ours says whether its order is Z-order.
ClusterPlan ReadClusterPlan(const Snapshot& table, const Instant& clustering);
/// Whether lakedex made this plan. It runs its own at once, so nobody is waiting to run it.
bool IsOurPlan(const Timeline& timeline, const Instant& clustering);
/// Whether it is Spark's plan to resize consistent-hashing buckets.
bool ResizesBuckets(const Timeline& timeline, const Instant& clustering);

}  // namespace lakedex::hudi
