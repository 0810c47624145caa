#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/limits.h"
#include "index/state/indexed_table.h"
#include "lakedex/scan.h"
#include "query/index_planner.h"
#include "source/read_request.h"

namespace lakedex {

/// What a scan reads: the splits of a snapshot that may hold a match, and what it wants of them.
class Scan::Plan {
 public:
  Plan(const IndexedTable& table, const ScanOptions& options);

  const SourceSnapshot& snapshot() const { return *snapshot_; }
  const IndexedTable& table() const { return table_; }
  bool names_version() const { return names_version_; }
  bool has_only_leading_rows() const { return has_only_leading_rows_; }
  const ReadRequest& request() const { return request_; }
  const LimitsPtr& limits() const { return limits_; }
  const SchemaPtr& schema() const { return schema_; }
  const std::vector<std::shared_ptr<const SourceSplit>>& splits() const { return listed_.splits; }
  SplitPart PartOf(size_t split) const { return index_plan_.parts.empty() ? SplitPart() : index_plan_.parts[split]; }
  bool OpensFile(size_t split) const { return index_plan_.parts.empty() || !index_plan_.parts[split].rows.empty(); }
  const std::vector<std::string>& warnings() const { return index_plan_.warnings; }

  /// All that can be said before running it.
  Explanation Describe() const;

 private:
  void DropEmptySplits();

  LimitsPtr limits_;
  IndexedTable table_;
  bool names_version_;
  bool has_only_leading_rows_ = false;
  std::shared_ptr<const SourceSnapshot> snapshot_;
  ReadRequest request_;
  SchemaPtr schema_;
  SplitListing listed_;
  int64_t listed_count_ = 0;  ///< Of splits, before the secondary indexes had their say.
  IndexPlan index_plan_;
};

expr::PredicatePtr BindFilter(const Where& where, const arrow::Schema& table);

/// The snapshot's columns, less the meta columns.
SchemaPtr VisibleSchema(const SourceSnapshot& snapshot);

}  // namespace lakedex
