#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "write/core/file_change.h"
#include "write/ledger/ledger.h"

namespace lakedex {

/// The position of a row that is logged without a look at the stored one.
inline constexpr int64_t kUnknownPosition = INT64_MIN;

/// Rows of the batch, and the positions of the stored rows that they change.
struct RowsAt {
  void Add(int64_t row, int64_t position) {
    rows.push_back(row);
    positions.push_back(position);
  }

  bool are_in_base() const { return positions.empty() || positions.front() >= 0; }

  std::vector<int64_t> rows;
  std::vector<int64_t> positions;  ///< Ascending.
};

/// What a write does to one file group, short of the rows: all that planning and committing need to know.
struct GroupPlan {
  std::string partition;
  std::string file_id;
  std::optional<FileSlice> slice;  ///< Absent for a new group.
  bool to_log = false;
  int64_t updates = 0;
  int64_t deletes = 0;
  int64_t inserts = 0;
  bool has_positions = true;  ///< The base file has every row that is updated or deleted.
  /// The group also takes so many of its partition's unplaced rows, from `first_packed` on.
  int64_t packed = 0;
  int64_t first_packed = 0;

  /// What writing the group's file reads from the old one.
  int64_t BytesToCopy() const { return !to_log && slice && slice->base ? slice->base->size_bytes : 0; }
};

/// All that a write does to one file group, which is to add one file.
struct GroupChanges {
  bool is_empty() const { return updates.rows.empty() && deletes.rows.empty() && inserts.empty(); }

  GroupPlan Plan() const {
    return {file.partition,
            file.file_id,
            slice,
            to_log,
            std::ssize(updates.rows),
            std::ssize(deletes.rows),
            std::ssize(inserts),
            updates.are_in_base() && deletes.are_in_base()};
  }

  FileChange file;  ///< It gets its path from the transaction, and its size from the writer.
  std::optional<FileSlice> slice;
  bool to_log = false;
  RowsAt updates;
  RowsAt deletes;
  std::vector<int64_t> inserts;
  size_t number = 0;  ///< Tells these changes from the others of the commit.
};

/// What a batch is to do to a table.
struct WritePlan {
  std::vector<GroupPlan> groups;
  std::map<std::string, int64_t> unplaced;  ///< By partition, the new rows that any of its file groups may take.
  double row_bytes = 1;                     ///< Of one of those, in a file.
  std::vector<FileSlice> to_compact;        ///< No log can say what must happen to these. Compact them, and plan again.
  bool repeats_keys = false;                ///< An insert was seen to store a key for the second time.
  bool is_narrow = false;                   ///< The updates have only some of the table's columns.
  Commit counts;
  LedgerEdit ledger;
};

}  // namespace lakedex
