#pragma once

#include <vector>

#include "index/state/indexed_table.h"
#include "source/split_part.h"

namespace lakedex {

struct PartToRead {
  SplitPtr split;
  SplitPart part;
};

/// The parts of two versions of a table in which they may differ. All their other rows are the same.
struct ChangedParts {
  ChangedParts(const IndexedTable& older, const IndexedTable& newer);

  std::vector<PartToRead> before;
  std::vector<PartToRead> after;
};

}  // namespace lakedex
