#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "write/core/batch.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write/core/write_input.h"
#include "write/prepare/batch_rules.h"

namespace lakedex {

/// What the tasks of one write share.
struct TaskSetup {
  TableSchema schema;
  std::string instant;
  bool gives_keys = false;  ///< See BatchRules.
};

/// The checked rows of a write, wherever they are.
class PreparedRows {
 public:
  virtual ~PreparedRows() = default;

  /// The partitions that the rows' values name, whether or not any of their rows will win.
  virtual const std::set<std::string>& partitions() const = 0;
  virtual int64_t bytes() const = 0;
  /// Null unless the rows are in memory, and find the stored ones by key.
  virtual const KeyBatch* held_keys() const { return nullptr; }

  /// Finds what each row is to do. It only reads.
  virtual WritePlan Route(const WritableSnapshot& table) = 0;

  /// `groups` start with those that Route() gave, and each gets its entry of `files`.
  virtual FileChanges Write(const WritableSnapshot& table, const TaskSetup& setup, const std::vector<GroupPlan>& groups,
                            const std::vector<FileChange>& files) = 0;
};

/// Writes the groups' files, on all cores. The keys of the result are views of the batch's.
FileChanges WriteGroups(const WritableSnapshot& table, const TaskSetup& setup, const Batch& batch,
                        const std::vector<GroupChanges>& groups);

/// For rows that are in memory.
std::unique_ptr<PreparedRows> HoldRows(const WritableSnapshot& table, const WriteInput& input,
                                       std::shared_ptr<const BatchRules> rules);

}  // namespace lakedex
