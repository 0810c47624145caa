#pragma once

#include "lakedex/commit.h"

namespace lakedex {

inline void AddLookup(const LookupStats& part, LookupStats& total) {
  total.files_considered += part.files_considered;
  total.files_pruned_by_range += part.files_pruned_by_range;
  total.files_pruned_by_filter += part.files_pruned_by_filter;
  total.files_read += part.files_read;
}

}  // namespace lakedex
