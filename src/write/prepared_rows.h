#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "write/commit/key_changes.h"
#include "write/prepare/batch_rules.h"
#include "write/stage_clock.h"
#include "write/tasks/run_task.h"

namespace lakedex {

struct WrittenRows {
  std::vector<TaskResult> files;  ///< For each task.
  KeyChanges keys;
};

/// The checked rows of a write, wherever they are.
class PreparedRows {
 public:
  virtual ~PreparedRows() = default;

  /// Those that the rows' values name, whether or not any of their rows will win.
  virtual const std::set<std::string>& partitions() const = 0;
  virtual int64_t bytes() const = 0;
  /// Finds what each row is to do. It only reads, and may be called again once the table has changed.
  virtual WriteOutline Route(const hudi::Snapshot& table, WriteIndex& index, StageClock& clock) = 0;
  /// `tasks` start with those of the last Route(), and `stats` describe them. Call it once.
  virtual WrittenRows Write(const hudi::Snapshot& table, const TaskContext& context,
                            const std::vector<TaskOutline>& tasks, const std::vector<hudi::WriteStat>& stats) = 0;
};

/// For rows that are in memory.
std::unique_ptr<PreparedRows> HoldRows(const hudi::Snapshot& table, const InputRows& input,
                                       std::shared_ptr<const BatchRules> rules);

/// Adds what a part of a write has counted.
void AddCounts(const Commit& part, Commit& total);

}  // namespace lakedex
