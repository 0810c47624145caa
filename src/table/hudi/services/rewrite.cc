#include "table/hudi/services/rewrite.h"

#include <algorithm>

#include "base/columns.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "format/parquet/edit.h"
#include "format/parquet/file.h"
#include "source/file_slices.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/checkpoints.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/file_change.h"
#include "write/core/settings.h"
#include "write/core/task_context.h"
#include "write/core/writable_table.h"

namespace lakedex::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rewrite, slice, dropped, splices)

namespace {

using RewriteTask = std::pair<Rewrite, FileChange>;

FileChange RewriteSlice(const WriteSnapshot& table, const Rewrite& rewrite, FileChange file) {
  const SchemaPtr schema = table.StoredSchema(*table.schema());
  const auto base = OpenBaseFile(table, rewrite.slice);
  MergedLogs edit = MergeLogs(table, rewrite.slice, base.get(), schema);
  std::ranges::copy(rewrite.dropped, std::back_inserter(edit.deleted));
  edit.unchanged = ColumnsFixedByKey(table.config(), *schema);
  file.inserted = edit.appended->num_rows();
  file.updated = std::ssize(edit.replaced);
  file.deleted = std::ssize(edit.deleted);
  FileSettings settings = table.settings().files;
  settings.splice = settings.splice && rewrite.splices;
  StoreBaseFile(table.storage(), base.get(), std::move(static_cast<pq::Edit&>(edit)), settings, file);
  return file;
}

std::vector<FileChange> RewriteSlices(const TaskContext& context, const std::vector<RewriteTask>& tasks) {
  int64_t task_bytes = 0;
  for (const RewriteTask& task : tasks) task_bytes = std::max(task_bytes, 2 * SizeOf(task.first.slice));
  const OverlapScope overlap(context.table().folder()->is_remote(), task_bytes);
  return ParallelMap("compact", tasks, [&](const RewriteTask& task) {
    return RewriteSlice(SnapshotOf(context), task.first, task.second);
  });
}

constexpr Job kRewriteSlices = {"compact", RewriteSlices};

Cost CostOfRewrite(const RewriteTask& task) {
  const FileSlice& slice = task.first.slice;
  const int64_t base_bytes = slice.base ? slice.base->size_bytes : 0;
  return {2 * (SizeOf(slice) - base_bytes), base_bytes};
}

}  // namespace

std::vector<Rewrite> RewritesOf(const std::vector<FileSlice>& slices) {
  std::vector<Rewrite> rewrites;
  for (const FileSlice& slice : slices) rewrites.push_back({slice});
  return rewrites;
}

CommitIntent IntentToKeep(const WriteSnapshot& table) {
  CommitIntent intent = {CommitAction(table.config()), {"UPSERT"}};
  for (const auto& [name, checkpoint] : CheckpointsToCopy(table.timeline()))
    intent.commit.extra[name] = checkpoint.value;
  const bool in_table = table.HasDistinctKeys(/*in_table=*/true) == true;
  if (table.CommitTakesKeys())
    intent.commit.extra[kKeysEntry] = KeysEntryFor(table.HasDistinctKeys(in_table), in_table);
  return intent;
}

Change PlanRewrites(LockedTable& locked, CommitIntent intent, std::vector<Rewrite> rewrites, KeyChanges keys) {
  Change change = {NewTransaction(locked, std::move(intent))};
  std::vector<RewriteTask> tasks;
  for (Rewrite& rewrite : rewrites) {
    change.files.push_back(
        change.transaction->NameFile({rewrite.slice.partition, rewrite.slice.file_id, rewrite.slice}));
    tasks.emplace_back(std::move(rewrite), change.files.back());
  }
  change.run_tasks = [&table = locked.snapshot(), tasks = std::move(tasks),
                      keys = std::move(keys)](const Change& /*planned*/) {
    const TaskContext context(table);
    return FileChanges{
        .written = Flatten(kRewriteSlices.Run(context, CutIntoTasks(context.resources(), tasks, CostOfRewrite))),
        .keys = keys};
  };
  return change;
}

void AddRewriteJobs(Jobs& jobs) { kRewriteSlices.AddTo(jobs); }

}  // namespace lakedex::hudi
