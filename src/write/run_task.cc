#include "write/run_task.h"

#include <arrow/table.h>

#include "base/errors.h"
#include "source/hudi/file_names.h"
#include "source/hudi/meta_columns.h"
#include "write/base_file.h"
#include "write/stamp.h"

namespace lakedex {
namespace {

/// The columns that a row with the same key, in the same partition, must have the same values in.
std::set<int> UnchangedColumns(const hudi::TableConfig& config, const arrow::Schema& stored_schema) {
  std::set<int> columns = {hudi::kPartitionColumn};
  const std::vector<std::string> keys = config.key_fields();
  const int key = keys.size() == 1 ? stored_schema.GetFieldIndex(keys[0]) : -1;
  if (key >= 0 && !arrow::is_floating(stored_schema.field(key)->type()->id())) columns.insert(key);
  return columns;
}

void WriteBase(const TaskContext& context, const Task& task, size_t number, TaskResult& result) {
  const SchemaPtr schema = hudi::WithMetaColumns(*context.schema.arrow);
  const std::string name(NameOf(result.stat.path));
  Stamp stamp(context.instant, number, task.partition, name);
  pq::Edit edit = {.replaced = task.updates.positions,
                   .replacements = stamp.Apply(context.batch, task.updates.rows, schema),
                   .deleted = task.deletes.positions,
                   .appended = stamp.Apply(context.batch, task.inserts, schema),
                   .unchanged = UnchangedColumns(context.table.config(), *schema)};
  std::optional<pq::File> parent;
  if (task.slice && task.slice->base) parent.emplace(context.table.storage(), task.slice->base->path);
  const WrittenBase written = WriteBaseFile(*context.table.storage().Create(result.stat.path), name,
                                            parent ? &*parent : nullptr, std::move(edit), context.files);
  result.stat.rows = written.file.rows;
  result.stat.size_bytes = written.file.size_bytes;
  result.is_spliced = written.is_spliced;
  result.copied_bytes = written.file.copied_bytes;
}

}  // namespace

hudi::WriteStat DescribeTask(const Task& task, const std::string& instant) {
  return {.partition = task.partition,
          .file_id = task.file_id,
          .path = JoinPath(task.partition, task.to_log ? hudi::LogFileName(task.file_id, instant)
                                                       : hudi::BaseFileName(task.file_id, instant)),
          .previous_instant = task.slice ? task.slice->instant : "",
          .inserted = std::ssize(task.inserts),
          .updated = std::ssize(task.updates.rows),
          .deleted = std::ssize(task.deletes.rows)};
}

TaskResult RunTask(const TaskContext& context, const Task& task, size_t number) {
  TaskResult result = {DescribeTask(task, context.instant)};
  WriteBase(context, task, number, result);
  return result;
}

}  // namespace lakedex
