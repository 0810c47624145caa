#include "write/core/change.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "lakedex/error.h"
#include "write/core/key_changes.h"
#include "write/core/task_context.h"
#include "write/core/writable_snapshot.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

void AddKeysOfReplacedGroups(const WritableSnapshot& table, const Change& change, FileChanges& done) {
  std::vector<FileSlice> written;
  for (const FileChange& file : done.written)
    written.push_back({.partition = file.partition, .file_id = file.file_id, .base = DataFile{file.path}});
  std::ranges::move(ListsOf(table, change.keeps_rows ? written : change.replaced, /*is_removal=*/!change.keeps_rows),
                    std::back_inserter(done.keys.lists));
}

CommitOutcome Attempt(const WritableSnapshot& table, const Change& change, Committed& committed) {
  TableTransaction& transaction = *change.transaction;
  std::set<std::string> partitions;
  for (const FileChange& file : change.files) partitions.insert(file.partition);
  if (change.index) change.index->BeforeWriting(std::vector(partitions.begin(), partitions.end()));
  if (CommitOutcome lost = transaction.Begin(change.files)) return lost;

  FileChanges done;
  if (CommitOutcome lost = transaction.RunTasks(
          change.bytes, [&] { done = change.run_tasks ? change.run_tasks(change) : FileChanges(); }))
    return lost;
  done.replaced = change.replaced;
  if (!change.ledger.is_empty()) table.ledger().Store(transaction.instant(), change.ledger);

  const bool is_external = change.index && IsExternal(change.index->traits());
  if (!change.replaced.empty() && (is_external || table.CommitTakesKeys()))
    AddKeysOfReplacedGroups(table, change, done);
  if (is_external) {
    transaction.LeaveToRollback();
    VisitKeySets(TaskContext(table, done.keys.workspace), done.keys,
                 [&](const KeySet& keys) { change.index->Update(transaction.instant(), keys.changes); });
  }

  committed.files = done.written;
  if (CommitOutcome lost = transaction.Commit(std::move(done))) return lost;
  committed.instant = transaction.version();
  try {
    if (change.index) change.index->Committed();
  } catch (...) {
    committed.warnings.push_back(fmt::format("the write is committed, but its index could not tidy up afterwards: {}",
                                             CurrentError(ErrorKind::kIo).what()));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Committed> RunChange(WritableTable& table, const std::function<std::optional<Change>()>& plan) {
  while (true) {
    std::optional<Change> change;
    try {
      change = plan();
    } catch (const PlanAgain& outdated) {
      table.Yield({outdated.what()});
      continue;
    }
    if (!change) return std::nullopt;
    Committed committed;
    const CommitOutcome lost = Attempt(table.snapshot(), *change, committed);
    if (!lost) return committed;
    change.reset();  // The transaction removes its files while it still has the lock.
    table.Yield(*lost);
  }
}

}  // namespace lakedex
