#pragma once

#include "query/sorted_rows.h"

namespace lakedex {

/// The inner join of two inputs that are sorted by their first `key_count` columns: the left's columns, then the
/// right's others, with "_right" after a name that is taken.
SortedRows MergeJoin(const SortedRows& left, const SortedRows& right, int key_count);

}  // namespace lakedex
