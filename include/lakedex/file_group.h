#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lakedex {

struct DataFile {
  std::string path;     ///< Relative to the table.
  std::string instant;  ///< Of the commit that wrote it.
  int64_t size_bytes = 0;
};

/// One version of a file group: a Parquet base file and the logs that change its rows.
struct FileSlice {
  std::string partition;  ///< Relative folder; empty in an unpartitioned table.
  std::string file_id;
  std::string instant;
  std::optional<DataFile> base;
  std::vector<DataFile> logs;  ///< In merge order.
};

/// The unit that a key belongs to and that a write replaces.
struct FileGroup {
  std::string partition;
  std::string file_id;
  std::vector<FileSlice> slices;  ///< Oldest first; never empty.
};

}  // namespace lakedex
