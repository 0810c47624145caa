#include "write/files/rewrite.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/overlap.h"
#include "base/parallel.h"
#include "source/file_slices.h"
#include "write/files/file_writer.h"
#include "write/files/key_upkeep.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fold, slice, file)

namespace {

using FoldTask = std::pair<TableSchema, std::vector<Fold>>;

std::vector<FileChange> FoldFiles(const TaskContext& context, const FoldTask& task) {
  int64_t task_bytes = 0;
  for (const Fold& fold : task.second) task_bytes = std::max(task_bytes, 2 * SizeOf(fold.slice));
  const OverlapScope overlap(context.table().folder()->is_remote(), task_bytes);
  const FileWriter writer(FilesOf(context), task.first);
  return ParallelMap("compact", task.second, [&](const Fold& fold) { return writer.Fold(fold.slice, fold.file); });
}

/// Small files are read ahead side by side, since each is little work and, on an object store, a wait.
SliceReader ReaderOf(const FileSnapshot& table, const ClusterTask& task, const SchemaPtr& schema) {
  constexpr int64_t kHeldBytes = 16 << 20;
  std::vector<FileSlice> small;
  for (int64_t bytes = 0; const FileSlice& slice : task.slices) {
    if (bytes + SizeOf(slice) > kHeldBytes) continue;
    bytes += SizeOf(small.emplace_back(slice));
  }
  const auto held = std::make_shared<std::map<std::string, std::vector<TablePtr>>>();
  for (const FileSlice& slice : small) (*held)[slice.file_id];
  ParallelFor(small.size(), [&](size_t i) {
    table.VisitRows(small[i], schema, [&](const TablePtr& rows) { held->at(small[i].file_id).push_back(rows); });
  });
  return [&table, held](const FileSlice& slice, const SchemaPtr& columns, const auto& visit) {
    if (!held->contains(slice.file_id)) return table.VisitRows(slice, columns, visit);
    for (const TablePtr& rows : held->at(slice.file_id)) visit(PadRows(*rows, columns));
  };
}

std::vector<FileChange> JoinFiles(const TaskContext& context, const std::vector<ClusterTask>& tasks) {
  const FileSnapshot& table = FilesOf(context);
  const FileWriter writer(table, table.schema());
  return Flatten(ParallelMap("cluster", tasks, [&](const ClusterTask& task) {
    return WriteInOrder(task, writer.schema(), *context.resources().limits, ReaderOf(table, task, writer.schema()),
                        std::bind_front(&FileWriter::Store, &writer));
  }));
}

constexpr Job kFoldFiles = {"fold files", FoldFiles};
constexpr Job kJoinFiles = {"join files", JoinFiles};

}  // namespace

std::vector<FileChange> RunFolds(const FileSnapshot& table, const TableSchema& schema, std::vector<Fold> folds) {
  const TaskContext context(table);
  const auto cost_of = [](const Fold& fold) { return Cost{.streamed_bytes = SizeOf(fold.slice)}; };
  std::vector<FoldTask> tasks;
  for (std::vector<Fold>& some : CutIntoTasks(context.resources(), std::move(folds), cost_of))
    tasks.emplace_back(schema, std::move(some));
  return Flatten(kFoldFiles.Run(context, tasks));
}

std::vector<FileChange> RewriteAltered(const FileSnapshot& table, const TableSchema& after, const SchemaChange& change,
                                       const std::vector<Fold>& folds) {
  const Limits& limits = *table.settings().resources.limits;
  const FileWriter writer(table, after);
  const SchemaPtr before = table.FormatOf(table.schema())->rows;
  const SchemaPtr changed = change.Apply(*before);
  return ParallelMap("alter", folds, [&](const Fold& fold) {
    const auto spool = std::make_shared<Spool>(limits.spill_bytes / static_cast<int64_t>(limits.threads));
    int64_t count = 0;
    table.VisitRows(fold.slice, before, [&](const TablePtr& rows) {
      count += rows->num_rows();
      spool->Add(change.Apply(*rows, changed));
    });
    RowCutter rows(Spool::Read(spool, 0, spool->size()));
    FileChange file = fold.file;
    writer.Store(rows, count, file);
    return file;
  });
}

std::vector<FileChange> RunJoins(const FileSnapshot& table, std::vector<ClusterTask> tasks) {
  const TaskContext context(table);
  const OverlapScope overlap(table.folder()->is_remote());
  return Flatten(kJoinFiles.Run(context, CutIntoTasks(context.resources(), std::move(tasks), CostOfClustering)));
}

void AddFileJobs(Jobs& jobs) {
  kFoldFiles.AddTo(jobs);
  kJoinFiles.AddTo(jobs);
  AddKeyIndexJobs(jobs);
}

}  // namespace lakedex
