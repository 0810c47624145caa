#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lakedex/commit.h"
#include "write/commit/locked_table.h"
#include "write/options/index_choice.h"
#include "write/plan/overwrite.h"
#include "write/prepared_rows.h"

namespace lakedex {

/// One batch on its way into a table: prepare, locate, resolve, plan, run the tasks, commit.
class BatchWrite {
 public:
  /// Prepares the batch. Bad rows and bad options are refused here, where nothing has changed yet.
  BatchWrite(const hudi::Snapshot& table, const InputRows& input, const WriteSettings& settings);

  /// Those of the write, over the ones that the table remembers for its index.
  const Options& options() const { return choice_.options(); }

  /// Fills in `commit`, whose instant stays absent if there was nothing to change.
  void Run(LockedTable& locked, Commit& commit);

 private:
  /// Gives the slices that must be compacted first, and then does nothing else.
  std::vector<FileSlice> Attempt(LockedTable& locked, Commit& commit, StageClock& clock);
  void Plan(const hudi::Snapshot& table, WriteOutline& outline) const;
  Reach ReachOf(const std::vector<TaskOutline>& tasks) const;
  void WriteAndCommit(LockedTable& locked, const std::vector<TaskOutline>& tasks, WriteIndex& index, Commit& commit,
                      StageClock& clock);

  IndexChoice choice_;
  std::shared_ptr<const BatchRules> rules_;
  std::unique_ptr<PreparedRows> rows_;
  std::optional<Overwrite> overwrite_;  ///< Of the current attempt, if the operation replaces file groups.
};

}  // namespace lakedex
