#pragma once

#include <memory>
#include <vector>

#include "lakedex/scan.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// What a scan reads.
class Scan::Plan {
 public:
  Plan(std::shared_ptr<const hudi::Snapshot> table, const ScanOptions& options);

  const SchemaPtr& schema() const { return schema_; }
  const std::vector<FileSlice>& slices() const { return slices_; }
  TablePtr Read(const FileSlice& slice) const;

 private:
  std::shared_ptr<const hudi::Snapshot> table_;
  SchemaPtr schema_;
  std::vector<FileSlice> slices_;
};

}  // namespace lakedex
