#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakedex/file_group.h"

namespace lakedex {

/// Rows of the batch, and where the base file holds their keys.
struct RowsAt {
  void Add(int64_t row, int64_t position) {
    rows.push_back(row);
    if (position >= 0) positions.push_back(position);
  }
  bool has_positions() const { return positions.size() == rows.size(); }

  std::vector<int64_t> rows;
  std::vector<int64_t> positions;  ///< Ascending. Only a task for a log may lack some.
};

/// All that a write does to one file group, which is to add one file.
struct Task {
  bool is_empty() const { return updates.rows.empty() && deletes.rows.empty() && inserts.empty(); }

  std::string partition;
  std::string file_id;
  std::optional<FileSlice> slice;  ///< Absent for a new group.
  bool to_log = false;
  RowsAt updates;
  RowsAt deletes;
  std::vector<int64_t> inserts;
};

}  // namespace lakedex
