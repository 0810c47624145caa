#pragma once

#include "expr/predicate.h"
#include "index/state/indexed_table.h"
#include "lakedex/scan.h"

namespace lakedex {

/// A filter for ScanOptions::leading: the rows up to a value that the end of a sorted index shows, or else a sample of
/// a table that is read whole. Null if there is no such value to be had.
expr::PredicatePtr LeadingFilter(const IndexedTable& table, const ScanOptions& options);

}  // namespace lakedex
