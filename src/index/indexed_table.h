#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lakedex/options.h"
#include "lakedex/source.h"

namespace lakedex {

using SplitPtr = std::shared_ptr<const SourceSplit>;

/// One version of a table, with what is needed to find its indexes.
struct IndexedTable {
  std::string location;
  std::string format;
  Options options;
  std::shared_ptr<const SourceSnapshot> snapshot;
};

}  // namespace lakedex
