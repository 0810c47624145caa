#pragma once

#include <string>

namespace lakedex {

/// One file that a commit writes.
struct FileChange {
  std::string partition;
  std::string file_id;
  std::string path;              ///< A group writer clears it if the change needs no data file.
  std::string previous_instant;  ///< Of the slice that it changes; empty for a new file group.
  int64_t rows = 0;              ///< All of the file's, copied ones too.
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t size_bytes = 0;
  int64_t copied_bytes = 0;
  bool is_spliced = false;
  std::string details;  ///< Whatever else the group writer has to tell the transaction.
};

}  // namespace lakedex
