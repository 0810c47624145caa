#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lakedex/commit.h"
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

/// A task short of its rows: all that planning and committing need to know.
struct TaskOutline {
  static TaskOutline Of(const Task& task) {
    return {task.partition,
            task.file_id,
            task.slice,
            task.to_log,
            std::ssize(task.updates.rows),
            std::ssize(task.deletes.rows),
            std::ssize(task.inserts),
            task.updates.has_positions()};
  }

  std::string partition;
  std::string file_id;
  std::optional<FileSlice> slice;
  bool to_log = false;
  int64_t updates = 0;
  int64_t deletes = 0;
  int64_t inserts = 0;
  bool has_positions = true;  ///< For all of its updates.
  /// It also inserts so many of its partition's unplaced rows, from `first_packed` on.
  int64_t packed = 0;
  int64_t first_packed = 0;
};

/// What a batch is to do to a table.
struct WriteOutline {
  std::vector<TaskOutline> tasks;
  std::map<std::string, int64_t> unplaced;  ///< By partition, the new rows that any of its file groups may take.
  double row_bytes = 1;                     ///< Of one of those, in a file.
  std::vector<FileSlice> to_compact;        ///< See Resolution.
  Commit counts;
};

}  // namespace lakedex
