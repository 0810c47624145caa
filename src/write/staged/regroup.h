#pragma once

#include <set>
#include <string>
#include <vector>

#include "write/staged/batch_site.h"

/// A share of keys by hash meets every file of its partitions, so with many shares each file would be read many times.
/// This stage locates the keys first, and bins the rows anew by file group.
namespace lakedex {

struct Regrouped {
  std::vector<BinnedRun> runs;  ///< As those of the intake, after one more column for ReadLocated().
  LookupStats lookup;
};

Regrouped Regroup(const BatchSite& site, const std::vector<Share>& shares, const Binning& binning,
                  const std::set<std::string>& partitions);

std::vector<GroupRows> ReadLocated(const arrow::ChunkedArray& column);

void AddRegroupJobs(Jobs& jobs);

}  // namespace lakedex
