#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lakedex/scan.h"
#include "source/data/read_request.h"

namespace lakedex {

/// What a scan reads: the splits of a snapshot that may hold a match, and what it wants of them.
class Scan::Plan {
 public:
  Plan(std::string format, std::shared_ptr<const SourceSnapshot> snapshot, const ScanOptions& options);

  const std::string& format() const { return format_; }
  const SourceSnapshot& snapshot() const { return *snapshot_; }
  const ReadRequest& request() const { return request_; }
  const SchemaPtr& schema() const { return schema_; }
  const std::vector<std::shared_ptr<const SourceSplit>>& splits() const { return listed_.splits; }
  const std::vector<std::string>& indexes() const { return listed_.indexes; }

 private:
  std::string format_;
  std::shared_ptr<const SourceSnapshot> snapshot_;
  ReadRequest request_;
  SchemaPtr schema_;
  SplitListing listed_;
};

/// The snapshot's columns, less the meta columns.
SchemaPtr VisibleSchema(const SourceSnapshot& snapshot);

}  // namespace lakedex
