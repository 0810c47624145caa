#include "write/batch_write.h"

#include <arrow/table.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "write/batch_reach.h"
#include "write/checkpoints.h"
#include "write/index_fit.h"
#include "write/kept_rows.h"
#include "write/key_form.h"
#include "write/metadata/upkeep.h"
#include "write/packing.h"
#include "write/partition_folders.h"
#include "write/run_task.h"
#include "write/services/compact.h"
#include "write/services/plans.h"
#include "write/table_setup.h"
#include "write/transaction.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

std::unique_ptr<WriteIndex> MakeIndex(const hudi::Snapshot& table, const IndexChoice& choice) {
  std::unique_ptr<WriteIndex> index = FindWriteIndex(choice.name())(table, choice.options());
  if (!index) Reject("the factory of the write index '{}' returned null", choice.name());
  return index;
}

/// Whether new rows go to base files of their own.
bool OpensNewGroups(Operation operation) { return operation == Operation::kBulkInsert || ReplacesGroups(operation); }

std::vector<GroupChange> KeyChanges(const Batch& batch, const std::vector<Task>& tasks) {
  std::vector<GroupChange> changes = ParallelMap(tasks, [&](const Task& task) {
    GroupChange change = {task.partition, task.file_id};
    change.added.reserve(task.inserts.size());
    for (const int64_t row : task.inserts) change.added.push_back(batch.keys.keys[row]);
    for (const int64_t row : task.deletes.rows) change.removed.push_back(batch.keys.keys[row]);
    return change;
  });
  std::erase_if(changes, [](const GroupChange& change) { return change.added.empty() && change.removed.empty(); });
  return changes;
}

void CheckNotBeingClustered(const hudi::Snapshot& table, const std::vector<Task>& tasks, const GroupSet& clustered,
                            bool whole_partition) {
  for (const Task& task : tasks) {
    const auto next = clustered.lower_bound({task.partition, whole_partition ? "" : task.file_id});
    if (next == clustered.end() || next->first != task.partition || (!whole_partition && next->second != task.file_id))
      continue;
    FailAwaitingClustering(table, next->first, next->second);
  }
}

}  // namespace

BatchWrite::BatchWrite(const hudi::Snapshot& table, const InputRows& input, const WriteSettings& settings)
    : settings_(settings),
      choice_(table, settings.options),
      traits_(MakeIndex(table, choice_)->traits()),
      schema_(settings.operation == Operation::kDeletePartition ? TableSchema{table.schema(), table.avro_schema()}
                                                                : TableSchema::For(table, input, settings)),
      generator_(KeyGeneratorFor(table, settings.options, traits_.global)) {
  metadata::CheckUpkeep(table, choice_.options());
  if (!choice_.is_settled()) CheckIndexFitsFiles(table, choice_.name(), *MakeIndex(table, choice_));
  if (settings.operation == Operation::kDeletePartition) {
    batch_.rows = input.rows->Slice(0, 0);
    batch_.keys.partitions = PartitionsToDelete(table, input, generator_, settings.options);
    return;
  }
  const bool deletes = settings.operation == Operation::kDelete;
  if (deletes && traits_.global) generator_.partition_fields.clear();  // The key alone finds the row.
  batch_ = Batch::Prepare(input, schema_, generator_, WithUnrecorded(table.config(), settings.options), settings);
  ReuseStoredFolders(table, batch_.keys.partitions);
  CheckPartitionFolders(table, batch_.keys.partitions);
  if (settings.combines || LooksUp(table)) batch_.Combine(traits_.global);
}

/// Rows that are logged to a group merge by key when read, so there an insert can only be an upsert.
bool BatchWrite::LooksUp(const hudi::Snapshot& table) const {
  if (batch_.has_new_keys) return false;
  return settings_.operation == Operation::kUpsert || settings_.operation == Operation::kDelete ||
         settings_.skips_stored_keys || (traits_.assigns_groups && table.config().is_merge_on_read());
}

void BatchWrite::Run(LockedTable& locked, Commit& commit) {
  StageClock clock(commit);
  locked.Recover();
  const std::vector<FileSlice> to_compact = Attempt(locked, commit, clock);
  if (to_compact.empty()) return;
  WriteSettings settings = settings_;
  settings.options = options();
  CompactGroups(locked, settings, to_compact);
  clock.EndStage("compact");
  if (Attempt(locked, commit, clock).empty()) return;
  Fail(ErrorKind::kConflict,
       "cannot write to {}: the file group '{}' must be compacted first, and a pending service has it. Finish that "
       "with Spark.",
       locked.snapshot().location(), to_compact[0].file_id);
}

std::vector<FileSlice> BatchWrite::Attempt(LockedTable& locked, Commit& commit, StageClock& clock) {
  const hudi::Snapshot& table = locked.snapshot();

  const std::unique_ptr<WriteIndex> index = MakeIndex(table, choice_);
  if (ReplacesGroups(settings_.operation))
    overwrite_.emplace(table, settings_.operation, batch_.keys, options(), traits_);
  Resolution resolution = LocateAndResolve(table, *index, commit, clock);
  if (!resolution.to_compact.empty()) return resolution.to_compact;
  commit.inserted = resolution.counts.inserted;
  commit.updated = resolution.counts.updated;
  commit.deleted = overwrite_ ? overwrite_->rows() : resolution.counts.deleted;
  commit.stale += resolution.counts.stale;
  commit.unchecked = resolution.counts.unchecked;

  const std::vector<Task> tasks = Plan(table, std::move(resolution));
  clock.EndStage("plan");
  // An empty first batch is committed all the same, which gives the table its schema.
  const bool changes_rows =
      !tasks.empty() || (table.schema() && Txn::Of(settings_.options)) || (overwrite_ && !overwrite_->is_empty());
  if (!changes_rows && (table.schema() || !schema_.arrow || settings_.operation == Operation::kDelete)) return {};
  locked.Store();
  choice_.Store(table.storage());
  try {
    WriteAndCommit(locked, tasks, *index, commit, clock);
  } catch (const Error& error) {
    // An index may refuse the table's keys only now, and the table must not be left bound to it.
    if (error.kind() != ErrorKind::kInvalidArgument) throw;
    choice_.Withdraw(table.storage());
    locked.Refresh();
    locked.Recover();
    throw;
  }
  return {};
}

Resolution BatchWrite::LocateAndResolve(const hudi::Snapshot& table, WriteIndex& index, Commit& commit,
                                        StageClock& clock) const {
  const bool looks_up = LooksUp(table) && !overwrite_;
  const Locations located = overwrite_                           ? overwrite_->Locate(index, batch_.keys)
                            : looks_up || traits_.assigns_groups ? index.Locate(batch_.keys)
                                                                 : Locations();
  commit.lookup = located.stats;
  clock.EndStage("locate");
  // A record index must learn which keys are new, and only the files can say where the index just assigns groups.
  const bool must_check = metadata::KeepsRecordIndex(table, choice_.options()) && traits_.assigns_groups;
  return Resolve(table, batch_, located.groups,
                 {.index = traits_,
                  .looks_up = looks_up,
                  .skips_stored_keys = settings_.skips_stored_keys,
                  .logs_new_groups = traits_.indexes_log_files && !OpensNewGroups(settings_.operation),
                  .check_stored_bytes = must_check ? INT64_MAX : settings_.check_stored_bytes});
}

std::vector<Task> BatchWrite::Plan(const hudi::Snapshot& table, Resolution resolution) {
  TakePartitionValues(resolution.kept, generator_, batch_);
  const GroupSet clustered = GroupsAwaitingClustering(table.timeline());
  CheckNotBeingClustered(table, resolution.tasks, clustered, traits_.assigns_groups);

  const bool is_bulk = OpensNewGroups(settings_.operation);
  PackingRules rules = {.files = settings_.files,
                        .fills_small_files = !is_bulk,
                        .to_logs = table.config().is_merge_on_read() && traits_.indexes_log_files && !is_bulk,
                        .busy_groups = GroupsAwaitingCompaction(table.timeline())};
  rules.busy_groups.insert(clustered.begin(), clustered.end());
  PackInserts(table, batch_, resolution.unplaced, rules, resolution.tasks);
  return std::move(resolution.tasks);
}

void BatchWrite::WriteAndCommit(LockedTable& locked, const std::vector<Task>& tasks, WriteIndex& index, Commit& commit,
                                StageClock& clock) {
  const hudi::Snapshot& table = locked.snapshot();
  const TaskContext context = {table, schema_, batch_, settings_.files, table.timeline().NextTime()};
  hudi::CommitMetadata written = {.operation = Upper(Name(settings_.operation)),
                                  .schema = schema_.avro,
                                  .extra = CheckpointsToWrite(table.timeline(), settings_.options)};
  std::set<std::string> partitions;
  for (const Task& task : tasks) {
    written.stats.push_back(DescribeTask(context, task));
    partitions.insert(task.partition);
  }
  index.BeforeWriting(std::vector(partitions.begin(), partitions.end()));
  const std::string_view action =
      table.config().is_merge_on_read() ? hudi::action::kDeltaCommit : hudi::action::kCommit;
  Transaction transaction(table, choice_.options(), overwrite_ ? hudi::action::kReplaceCommit : action,
                          context.instant);
  transaction.RelyOn(overwrite_ ? Reach{.is_whole_table = true, .adds_keys = true} : ReachOf(batch_, tasks, traits_));
  transaction.Begin(written.stats, overwrite_ ? OverwritePlanFile() : "");
  std::vector<TaskResult> results(tasks.size());
  transaction.RunTasks(locked, BytesMoved(batch_, tasks), [&] {
    ParallelFor(tasks.size(), [&](size_t i) { results[i] = RunTask(context, tasks[i], i); });
  });
  for (size_t i = 0; i < results.size(); ++i) {
    written.stats[i] = results[i].stat;
    commit.files_spliced += results[i].is_spliced ? 1 : 0;
    commit.bytes_written += results[i].stat.size_bytes;
    commit.bytes_copied += results[i].copied_bytes;
  }
  commit.files_written = std::ssize(results);
  clock.EndStage("write");

  const bool needs_keys = !traits_.implicit_with_storage || metadata::KeepsRecordIndex(table, choice_.options());
  std::vector<GroupChange> changes = needs_keys ? KeyChanges(batch_, tasks) : std::vector<GroupChange>();
  if (overwrite_) overwrite_->AddTo(transaction, context.instant, written, changes);
  if (!traits_.implicit_with_storage && !metadata::KeepsRecordIndex(table, choice_.options()))
    transaction.LeaveToRollback();
  if (!traits_.implicit_with_storage) index.Update(context.instant, changes);
  transaction.Commit(written, changes);
  commit.instant = context.instant;
  if (overwrite_) overwrite_->Committed();
  try {
    index.Committed();
  } catch (...) {
    commit.warnings.push_back(fmt::format("the write is committed, but its index could not tidy up afterwards: {}",
                                          CurrentError(ErrorKind::kIo).what()));
  }
  clock.EndStage("commit");
}

}  // namespace lakedex
