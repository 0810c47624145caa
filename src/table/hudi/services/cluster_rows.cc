#include "table/hudi/services/cluster_rows.h"

#include <utility>

#include "base/parallel.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/snapshot/slice_rows.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/write_snapshot.h"

namespace lakedex::hudi {

namespace {

std::vector<FileChange> WriteGroups(const TaskContext& context, const std::vector<ClusterTask>& tasks) {
  const WriteSnapshot& table = SnapshotOf(context);
  const SchemaPtr schema = table.StoredSchema(*table.schema());
  return Flatten(ParallelMap("cluster", tasks, [&](const ClusterTask& task) {
    return WriteInOrder(
        task, schema, *table.resources().limits,
        [&](const FileSlice& slice, const SchemaPtr& columns, const auto& visit) {
          VisitRows(table, slice, columns, visit);
        },
        [&](RowCutter& rows, int64_t count, FileChange& file) {
          StoreNewBaseFile(table.storage(), schema, rows, count, table.settings().files, file);
        });
  }));
}

constexpr Job kWriteGroups = {"cluster", WriteGroups};

}  // namespace

void CheckOrder(const WriteSnapshot& table, const RowOrder& order) {
  order.Check(table.schema() ? table.StoredSchema(*table.schema()) : nullptr);
}

std::vector<FileChange> RunClusterTasks(const TaskContext& context, std::vector<ClusterTask> tasks) {
  return Flatten(kWriteGroups.Run(context, CutIntoTasks(context.resources(), std::move(tasks), CostOfClustering)));
}

void AddClusterJobs(Jobs& jobs) { kWriteGroups.AddTo(jobs); }

}  // namespace lakedex::hudi
