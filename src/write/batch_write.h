#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lakedex/commit.h"
#include "write/batch.h"
#include "write/index_choice.h"
#include "write/locked_table.h"
#include "write/overwrite.h"
#include "write/resolve.h"
#include "write/settings.h"
#include "write/stage_clock.h"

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
  bool LooksUp(const hudi::Snapshot& table) const;
  Resolution LocateAndResolve(const hudi::Snapshot& table, WriteIndex& index, Commit& commit, StageClock& clock) const;
  std::vector<Task> Plan(const hudi::Snapshot& table, Resolution resolution);
  void WriteAndCommit(LockedTable& locked, const std::vector<Task>& tasks, WriteIndex& index, Commit& commit,
                      StageClock& clock);

  const WriteSettings& settings_;
  IndexChoice choice_;
  WriteIndexTraits traits_;
  TableSchema schema_;
  hudi::KeyGenerator generator_;
  Batch batch_;
  std::optional<Overwrite> overwrite_;  ///< Of the current attempt, if the operation replaces file groups.
};

}  // namespace lakedex
