#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "index/index_layout.h"
#include "index/index_log.h"
#include "index/run_merge.h"
#include "source/data/block.h"
#include "storage/storage.h"

/// A segment is a Parquet file with small pages, a page index and checksums, and no dictionaries.
namespace lakedex {

inline constexpr int64_t kSegmentPageRows = 2048;
inline constexpr int64_t kSegmentGroupRows = 256 << 10;

/// Writes a new file in `folder`, and syncs it. The result lacks its signature and files.
Segment WriteSegment(Storage& folder, const IndexLayout& layout, const RowSource& entries);
/// How large that file would be.
int64_t MeasureSegment(const IndexLayout& layout, const RowSource& entries);

/// Throws if the file is missing, or its tail is not what was written.
void VerifySegment(const Storage& folder, const Segment& segment);

/// The row groups that may hold entries that pass `filter`, after VerifySegment().
std::vector<std::unique_ptr<Block>> OpenSegment(const Storage& folder, const Segment& segment, const SchemaPtr& schema,
                                                const expr::PredicatePtr& filter, std::vector<int> columns);

/// Every entry, in order.
RowSource ReadSegment(const Storage& folder, const Segment& segment, const SchemaPtr& schema);

}  // namespace lakedex
