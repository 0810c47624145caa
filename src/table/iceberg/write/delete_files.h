#pragma once

#include <string>
#include <vector>

#include "table/iceberg/write/snapshot_draft.h"

namespace lakedex::iceberg {

struct DeletedRows {
  Entry data;
  std::string vector;  ///< All that are gone from the file.
  int64_t count = 0;
};

/// Writes one Puffin file of vectors or, in format version 2, a file of positions for each data file. It adds their
/// paths to `written` first.
std::vector<NewFile> WriteDeletes(const WriteSnapshot& table, const std::vector<DeletedRows>& deleted,
                                  std::vector<std::string>& written);

}  // namespace lakedex::iceberg
