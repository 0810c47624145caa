#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "write/core/file_change.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// The plan of one commit. Writes, statements, purges and services differ in this alone.
struct Change {
  std::unique_ptr<TableTransaction> transaction;
  std::vector<FileChange> files;      ///< As the transaction has named them.
  std::vector<FileSlice> replaced;    ///< The file groups that go as a whole.
  bool keeps_rows = false;            ///< The rows of `replaced` are those of `files`, so their keys move there.
  std::unique_ptr<WriteIndex> index;  ///< Null if no key comes, goes or moves.
  int64_t bytes = 0;                  ///< About what the tasks read and write.
  /// Writes the files. Without it, there are none.
  std::function<FileChanges(const Change&)> run_tasks;
  LedgerEdit ledger;
};

struct Committed {
  std::string instant;
  std::vector<FileChange> files;
  std::vector<std::string> warnings;
};

/// The one way to commit: plan, run the tasks, tell the index, commit. After a lost race it yields and calls `plan`
/// again. The result is absent if `plan` found nothing to do. The table must be locked.
std::optional<Committed> RunChange(WritableTable& table, const std::function<std::optional<Change>()>& plan);

}  // namespace lakedex
