#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "format/parquet/edit.h"

/// A spliced base file records in its footer how it differs from its last ancestors, so that an index of any one of
/// them still serves it. The layout is in docs/lineage-format.md.
namespace lakedex {

/// One splice. Positions are the parent's, ascending. Rows keep their order, and new ones come last.
struct SpliceStep {
  std::string parent;  ///< A file name; the folder is the same.
  int64_t parent_bytes = 0;
  int64_t parent_rows = 0;
  int64_t rows = 0;  ///< Of the result.
  std::vector<int64_t> deleted;
  std::map<std::string, std::vector<int64_t>> changed;  ///< By top-level column; none is empty.
};

SpliceStep DescribeSplice(const pq::File& parent, const pq::Edit& edit, pq::ChangedRows changed);

/// Oldest first. Empty if the footer has none for this very file, or one that we cannot read.
std::vector<SpliceStep> ReadLineage(const std::shared_ptr<InputFile>& file, std::string_view file_name);

/// Whether the file is the result of a splice, and so may hold values of rows that it no longer has.
bool IsSpliced(const pq::KeyValues& footer);

/// The part of a footer that ExtendLineage() needs.
pq::KeyValues LineageIn(const pq::KeyValues& footer);

/// Turns a copy of the parent's footer into that of the file called `name`. The oldest steps go when they grow large.
void ExtendLineage(pq::KeyValues& footer, std::string_view name, const SpliceStep& step);

}  // namespace lakedex
