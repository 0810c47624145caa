#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shuffle/run.h"

/// Brings together the rows that have the same bin, from any number of runs.
namespace lakedex {

struct BinnedRow {
  uint32_t bin = 0;
  uint32_t row = 0;
};

/// Rows in the order of their bins, which are their tags.
struct BinnedRun {
  /// The rows of one bin keep the order that they have in `rows`.
  static BinnedRun Write(Scratch& scratch, const arrow::Table& table, std::vector<BinnedRow> rows);

  Run run;
  std::vector<uint32_t> first_bins;  ///< Of each page.
  std::vector<uint32_t> last_bins;
};

/// All rows of the bins from `first_bin` up to `end_bin`.
struct Share {
  /// By run, and within a run by bin. Null if there are none.
  TablePtr Read(const Scratch& scratch) const;
  /// The same for one of the extents.
  TablePtr Read(const Scratch& scratch, const Extent& extent) const;
  /// Finds the extents.
  void Cover(std::span<const BinnedRun> runs);

  int64_t first_bin = 0;
  int64_t end_bin = int64_t{UINT32_MAX} + 1;
  std::vector<Extent> extents;
};

/// Cuts all bins into at least one share, each of about `working_bytes`, or of one bin that has more.
std::vector<Share> CutIntoShares(std::span<const BinnedRun> runs, int64_t working_bytes);

int64_t WorkingBytes(std::span<const BinnedRun> runs);

}  // namespace lakedex
