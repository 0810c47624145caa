#pragma once

#include "format/parquet/leaf_rows.h"

namespace lakedex::pq {

/// The levels and values that a top-level column has at one of its leaves. The leaf's layout must accept the column.
LeafRows Shred(const Leaf& leaf, const ColumnPtr& column);

}  // namespace lakedex::pq
