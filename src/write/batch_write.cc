#include "write/batch_write.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "write/commit/checkpoints.h"
#include "write/commit/external_index.h"
#include "write/commit/transaction.h"
#include "write/metadata/upkeep.h"
#include "write/options/index_fit.h"
#include "write/plan/packing.h"
#include "write/services/compact.h"
#include "write/services/plans.h"
#include "write/staged/staged_rows.h"

namespace lakedex {
namespace {

WriteSettings WithChoice(WriteSettings settings, const IndexChoice& choice) {
  settings.options = choice.options();
  return settings;
}

void CheckNotBeingClustered(const hudi::Snapshot& table, const std::vector<TaskOutline>& tasks,
                            const GroupSet& clustered, bool whole_partition) {
  for (const TaskOutline& task : tasks) {
    const auto next = clustered.lower_bound({task.partition, whole_partition ? "" : task.file_id});
    if (next == clustered.end() || next->first != task.partition || (!whole_partition && next->second != task.file_id))
      continue;
    FailAwaitingClustering(table, next->first, next->second);
  }
}

int64_t BytesToCopy(const std::vector<TaskOutline>& tasks) {
  int64_t bytes = 0;
  for (const TaskOutline& task : tasks)
    bytes += !task.to_log && task.slice && task.slice->base ? task.slice->base->size_bytes : 0;
  return bytes;
}

void AddFiles(const std::vector<TaskResult>& files, hudi::CommitMetadata& written, Commit& commit) {
  for (size_t i = 0; i < files.size(); ++i) {
    written.stats[i] = files[i].stat;
    commit.files_spliced += files[i].is_spliced ? 1 : 0;
    commit.bytes_written += files[i].stat.size_bytes;
    commit.bytes_copied += files[i].copied_bytes;
  }
  commit.files_written = std::ssize(files);
}

}  // namespace

BatchWrite::BatchWrite(const hudi::Snapshot& table, const InputRows& input, const WriteSettings& settings)
    : choice_(table, settings.options),
      rules_(std::make_shared<BatchRules>(table, input, WithChoice(settings, choice_))) {
  metadata::CheckUpkeep(table, options());
  if (!choice_.is_settled()) CheckIndexFitsFiles(table, choice_.name(), *rules_->OpenIndex(table));
  if (CurrentWorkers() != nullptr && IsExternal(choice_.name(), rules_->traits)) {
    Fail(ErrorKind::kUnsupported, "the index '{}' does not run on workers. Write from one machine, or use another.",
         choice_.name());
  }
  const bool is_held = input.is_held() || settings.operation == Operation::kDeletePartition;
  rows_ = is_held ? HoldRows(table, input, rules_) : StageRows(table, input, rules_);
}

void BatchWrite::Run(LockedTable& locked, Commit& commit) {
  StageClock clock(commit);
  locked.Recover();
  const std::vector<FileSlice> to_compact = Attempt(locked, commit, clock);
  if (to_compact.empty()) return;
  CompactGroups(locked, rules_->settings, to_compact);
  clock.EndStage("compact");
  if (Attempt(locked, commit, clock).empty()) return;
  Fail(ErrorKind::kConflict,
       "cannot write to {}: the file group '{}' must be compacted first, and a pending service has it. Finish that "
       "with Spark.",
       locked.snapshot().location(), to_compact[0].file_id);
}

std::vector<FileSlice> BatchWrite::Attempt(LockedTable& locked, Commit& commit, StageClock& clock) {
  const hudi::Snapshot& table = locked.snapshot();
  const Operation operation = rules_->settings.operation;
  const std::unique_ptr<WriteIndex> index = rules_->OpenIndex(table);
  WriteOutline outline = rows_->Route(table, *index, clock);
  if (!outline.to_compact.empty()) return outline.to_compact;
  AddCounts(outline.counts, commit);
  if (ReplacesGroups(operation)) {
    commit.deleted =
        overwrite_.emplace(TableSite(table, options()), operation, rows_->partitions(), rules_->traits).rows();
    for (TaskOutline& task : outline.tasks) overwrite_->Redirect(task);
  }
  Plan(table, outline);
  clock.EndStage("plan");

  // An empty first batch is committed all the same, which gives the table its schema.
  const bool changes_rows =
      !outline.tasks.empty() || (table.schema() && Txn::Of(options())) || (overwrite_ && !overwrite_->slices().empty());
  if (!changes_rows && (table.schema() || !rules_->schema.arrow || operation == Operation::kDelete)) return {};
  locked.Store();
  choice_.Store(table.storage());
  try {
    WriteAndCommit(locked, outline.tasks, *index, commit, clock);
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

void BatchWrite::Plan(const hudi::Snapshot& table, WriteOutline& outline) const {
  const GroupSet clustered = GroupsAwaitingClustering(table.timeline());
  CheckNotBeingClustered(table, outline.tasks, clustered, rules_->traits.assigns_groups);

  const bool is_bulk = OpensNewGroups(rules_->settings.operation);
  PackingRules rules = {.files = rules_->settings.files,
                        .fills_small_files = !is_bulk,
                        .to_logs = table.config().is_merge_on_read() && rules_->traits.indexes_log_files && !is_bulk,
                        .busy_groups = GroupsAwaitingCompaction(table.timeline())};
  rules.busy_groups.insert(clustered.begin(), clustered.end());
  PackInserts(table, rules, outline);
}

Reach BatchWrite::ReachOf(const std::vector<TaskOutline>& tasks) const {
  if (overwrite_) return {.is_whole_table = true, .adds_keys = true};
  const auto adds_keys = [](const TaskOutline& task) { return !task.slice || task.inserts + task.packed > 0; };
  return {.is_whole_table = rules_->traits.global || !rules_->traits.implicit_with_storage,
          .partitions = rows_->partitions(),
          .adds_keys = std::ranges::any_of(tasks, adds_keys)};
}

void BatchWrite::WriteAndCommit(LockedTable& locked, const std::vector<TaskOutline>& tasks, WriteIndex& index,
                                Commit& commit, StageClock& clock) {
  const hudi::Snapshot& table = locked.snapshot();
  const bool is_external = IsExternal(choice_.name(), rules_->traits);
  const bool keeps_record_index = metadata::KeepsRecordIndex(table, options());
  const TaskContext context = {rules_->schema, table.timeline().NextTime(), is_external || keeps_record_index,
                               keeps_record_index};
  hudi::CommitMetadata written = {.operation = Upper(Name(rules_->settings.operation)),
                                  .schema = context.schema.avro,
                                  .extra = CheckpointsToWrite(table.timeline(), options())};
  const hudi::LogNamer logs(table.timeline(), context.instant);
  std::set<std::string> partitions;
  for (const TaskOutline& task : tasks) {
    written.stats.push_back(DescribeTask(logs, context.instant, task));
    partitions.insert(task.partition);
  }
  index.BeforeWriting(std::vector(partitions.begin(), partitions.end()));
  const std::string_view action = overwrite_ ? hudi::action::kReplaceCommit : CommitAction(table.config());
  Transaction transaction(table, options(), action, context.instant);
  transaction.RelyOn(ReachOf(tasks));
  transaction.Begin(written.stats, overwrite_ ? OverwritePlanFile() : "");
  WrittenRows rows;
  transaction.RunTasks(locked, rows_->bytes() + BytesToCopy(tasks),
                       [&] { rows = rows_->Write(table, context, tasks, written.stats); });
  AddFiles(rows.files, written, commit);
  clock.EndStage("write");

  if (overwrite_) overwrite_->AddTo(transaction, context.instant, written);
  if (is_external) {
    KeyChanges keys = rows.keys;  // The metadata table finds the keys of replaced groups by itself.
    if (overwrite_) std::ranges::move(ListsOf(table, overwrite_->slices(), true), std::back_inserter(keys.lists));
    transaction.LeaveToRollback();
    UpdateIndex(index, {table, options(), rows.keys.workspace}, context.instant, std::move(keys));
  }
  transaction.Commit(written, std::move(rows.keys));
  commit.instant = context.instant;
  if (overwrite_) overwrite_->Committed(table.storage());
  try {
    index.Committed();
  } catch (...) {
    commit.warnings.push_back(fmt::format("the write is committed, but its index could not tidy up afterwards: {}",
                                          CurrentError(ErrorKind::kIo).what()));
  }
  clock.EndStage("commit");
}

}  // namespace lakedex
