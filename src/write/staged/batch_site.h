#pragma once

#include <memory>
#include <string_view>

#include "write/prepare/batch_rules.h"
#include "write/tasks/table_site.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LookupStats, files_considered, files_pruned_by_range, files_pruned_by_filter,
                                   files_read)

/// The Site of the stages that prepare and route rows.
class BatchSite : public TableSite {
 public:
  BatchSite(const hudi::Snapshot& table, std::shared_ptr<const BatchRules> rules, std::shared_ptr<Workspace> workspace);
  explicit BatchSite(const Order& order);
  Order ToOrder() const;  // NOLINT(bugprone-derived-method-shadowing-base-method): a Job knows its Site's type.

  const BatchRules& rules() const { return *rules_; }

 private:
  std::shared_ptr<const BatchRules> rules_;
};

/// Puts all rows with one key in one bin, and the bins of a partition, or of a record index's shard, side by side.
struct Binning {
  static Binning For(const hudi::Snapshot& table, const BatchRules& rules);
  uint32_t BinOf(std::string_view partition, std::string_view key) const;

  bool is_global = false;
  uint32_t shards = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binning, is_global, shards)

}  // namespace lakedex
