#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lakedex/source.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

inline constexpr const char* kQueryType = "hoodie.datasource.query.type";
inline constexpr const char* kAsOf = "as.of.instant";
inline constexpr const char* kUseWriteIndex = "lakedex.scan.use_indexes";

/// Drops those of `slices` that an index shows to hold no match, and returns its name; or leaves them, and returns
/// nothing. The filter's columns are those of `schema`.
using SliceNarrower =
    std::function<std::optional<std::string>(const Snapshot& table, const Options& options, const arrow::Schema& schema,
                                             const SplitFilter& filter, std::vector<FileSlice>& slices)>;

std::shared_ptr<const Source> MakeSource(SliceNarrower narrow);

}  // namespace lakedex::hudi
