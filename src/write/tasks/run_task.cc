#include "write/tasks/run_task.h"

#include <arrow/table.h>

#include <algorithm>
#include "base/errors.h"
#include "base/parallel.h"
#include "format/hfile/writer.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/log/data_block.h"
#include "source/hudi/log/delete_block.h"
#include "source/hudi/log/positions.h"
#include "source/hudi/meta_columns.h"
#include "write/tasks/base_file.h"
#include "write/tasks/stamp.h"

namespace lakedex {
namespace {

struct TaskInputs : TaskContext {
  const hudi::Snapshot& table;
  const FileSettings& files;
  const Batch& batch;
};

void WriteBase(const TaskInputs& context, const Task& task, size_t number, TaskResult& result) {
  const SchemaPtr schema = hudi::WithMetaColumns(*context.schema.arrow);
  Stamp stamp(context.instant, number, task.partition, std::string(NameOf(result.stat.path)));
  pq::Edit edit = {.replaced = task.updates.positions,
                   .replacements = stamp.Apply(context.batch, task.updates.rows, schema),
                   .deleted = task.deletes.positions,
                   .appended = stamp.Apply(context.batch, task.inserts, schema),
                   .unchanged = ColumnsFixedByKey(context.table.config(), *schema)};
  std::optional<pq::File> opened;
  const pq::File* parent =
      task.slice && task.slice->base ? &opened.emplace(context.table.storage(), task.slice->base->path) : nullptr;
  const WrittenBase written =
      StoreBaseFile(context.table.storage(), parent, std::move(edit), context.files, result.stat);
  result.is_spliced = written.is_spliced;
  result.copied_bytes = written.file.copied_bytes;
}

void AddDataBlocks(const TaskInputs& context, const Task& task, size_t number, std::vector<hudi::NewBlock>& blocks) {
  constexpr int64_t kBlockBytes = 256 << 20;
  std::vector<int64_t> rows = task.updates.rows;
  rows.insert(rows.end(), task.inserts.begin(), task.inserts.end());
  const TablePtr stamped = Stamp(context.instant, number, task.partition, task.file_id)
                               .Apply(context.batch, rows, hudi::WithMetaColumns(*context.schema.arrow));
  const int64_t count = stamped->num_rows();
  const int64_t step = count / (BytesOf(*stamped) / kBlockBytes + 1) + 1;
  for (int64_t done = 0; done < count; done += step) {
    blocks.push_back(hudi::MakeDataBlock(context.instant, context.schema.avro, *stamped->Slice(done, step)));
    if (std::ssize(task.updates.positions) < count || context.table.config().is_version_6()) continue;
    hudi::SetPositions(blocks.back(), task.slice->base->instant,
                       std::span(task.updates.positions).subspan(done, std::min(step, count - done)));
  }
}

hudi::NewBlock DeleteBlock(const TaskInputs& context, const Task& task, std::span<const int64_t> rows) {
  std::vector<std::string_view> keys;
  for (const int64_t row : rows) keys.push_back(context.batch.keys.keys[row]);
  return hudi::MakeDeleteBlock(context.instant, task.partition, keys);
}

/// Under commit-time merging, Hudi 0.15 still lets an earlier log's row win by its precombine value. Deleting the key
/// first makes every release read the later row.
bool DeletesBeforeUpdating(const hudi::TableConfig& config, const Task& task) {
  return !task.updates.rows.empty() && task.slice && !task.slice->logs.empty() &&
         config.combining_fields() != config.ordering_fields();
}

/// Only deletes that have won are logged, so they are unconditional, which every release of Hudi reads alike.
void WriteLog(const TaskInputs& context, const Task& task, size_t number, TaskResult& result) {
  std::vector<hudi::NewBlock> blocks;
  if (DeletesBeforeUpdating(context.table.config(), task))
    blocks.push_back(DeleteBlock(context, task, task.updates.rows));
  AddDataBlocks(context, task, number, blocks);
  if (!task.deletes.rows.empty()) {
    blocks.push_back(DeleteBlock(context, task, task.deletes.rows));
    if (task.deletes.has_positions() && !context.table.config().is_version_6())
      hudi::SetPositions(blocks.back(), task.slice->base->instant, task.deletes.positions);
  }
  result.stat.rows = result.stat.inserted + result.stat.updated;
  result.stat.size_bytes = hudi::WriteLogFile(context.table.storage(), result.stat.path, blocks);
}

GroupChange KeysMovedBy(const TaskInputs& context, const Task& task) {
  GroupChange change = {task.partition, task.file_id};
  change.added.reserve(task.inserts.size());
  for (const int64_t row : task.inserts) change.added.push_back(context.batch.keys.keys[row]);
  for (const int64_t row : task.deletes.rows) change.removed.push_back(context.batch.keys.keys[row]);
  if (context.checks_keys) std::ranges::for_each(change.added, hfile::CheckKeyFits);
  return change;
}

}  // namespace

hudi::WriteStat DescribeTask(const hudi::LogNamer& logs, const std::string& instant, const TaskOutline& task) {
  return {.partition = task.partition,
          .file_id = task.file_id,
          .path = task.to_log ? logs.PathFor(task.partition, task.file_id, task.slice)
                              : JoinPath(task.partition, hudi::BaseFileName(task.file_id, instant)),
          .previous_instant = task.slice ? task.slice->instant : "",
          .inserted = task.inserts + task.packed,
          .updated = task.updates,
          .deleted = task.deletes};
}

std::vector<TaskResult> RunTasks(const hudi::Snapshot& table, const TaskContext& context, const FileSettings& files,
                                 const Batch& batch, const std::vector<NamedTask>& tasks,
                                 std::vector<GroupChange>& keys) {
  const TaskInputs inputs = {context, table, files, batch};
  std::vector<TaskResult> results = ParallelMap("write files", tasks, [&](const NamedTask& named) {
    TaskResult result = {named.stat};
    (named.task.to_log ? WriteLog : WriteBase)(inputs, named.task, named.number, result);
    return result;
  });
  if (context.gives_keys)
    keys = ParallelMap(tasks, [&](const NamedTask& named) { return KeysMovedBy(inputs, named.task); });
  std::erase_if(keys, [](const GroupChange& change) { return change.added.empty() && change.removed.empty(); });
  return results;
}

}  // namespace lakedex
