#pragma once

#include <algorithm>
#include "lakedex/commit.h"
#include "write_index/key_search.h"

namespace lakedex {

/// Adds what a part of a write has counted.
inline void AddCounts(const Commit& part, Commit& total) {
  for (const auto count :
       {&Commit::inserted, &Commit::updated, &Commit::deleted, &Commit::stale, &Commit::unchecked, &Commit::set_aside,
        &Commit::files_written, &Commit::files_spliced, &Commit::bytes_written, &Commit::bytes_copied})
    total.*count += part.*count;
  AddLookup(part.lookup, total.lookup);
  for (const std::string& warning : part.warnings) {
    if (std::ranges::count(total.warnings, warning) == 0) total.warnings.push_back(warning);
  }
}

/// Adds one of the commits of a stream to their sum.
inline void AddCommit(const Commit& commit, Commit& total) {
  if (commit.instant) total.instant = commit.instant;
  total.replayed = (total.replayed || commit.replayed) && !total.instant;
  AddCounts(commit, total);
}

}  // namespace lakedex
