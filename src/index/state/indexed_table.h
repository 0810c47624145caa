#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/overlap.h"
#include "lakedex/options.h"
#include "lakedex/source.h"
#include "source/registry.h"
#include "storage/locations.h"

namespace lakedex {

using SplitPtr = std::shared_ptr<const SourceSplit>;

/// A table with what is needed to find its indexes, and one version of it.
struct IndexedTable {
  /// The same table at its newest version, or at `as_of`.
  IndexedTable Opened(const std::optional<Version>& as_of = {}) const {
    const OverlapScope overlap(IsUri(location));
    return {location, format, options, FindSource(format)->Open(location, options, as_of), resources};
  }

  std::string Home() const { return FindSource(format)->Home(location); }

  std::string location;
  std::string format;
  Options options;
  std::shared_ptr<const SourceSnapshot> snapshot;  ///< Null unless it is Opened().
  Resources resources;
  std::shared_ptr<Storage> listed_index_home;  ///< From ListIndexesAhead(), if that was called.
};

}  // namespace lakedex
