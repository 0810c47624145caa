#include "write/write.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <optional>

#include "base/errors.h"
#include "format/text/input_files.h"
#include "write/batch_write.h"
#include "write/locked_table.h"
#include "write/services/clean.h"
#include "write/services/compact.h"
#include "write/services/resize_buckets.h"
#include "write/stage_clock.h"
#include "write/table_setup.h"

namespace lakedex {
namespace {

TablePtr Drain(arrow::RecordBatchReader* reader) {
  if (reader == nullptr) Reject("there are no rows to write: the reader is null");
  return Unwrap(reader->ToTable(), ErrorKind::kInvalidArgument);
}

InputRows ReadInput(const Input& input, const hudi::Snapshot& table) {
  if (const auto* files = std::get_if<InputFiles>(&input)) {
    std::vector<std::string> identifiers = table.config().key_fields();
    for (const std::string& field : table.config().partition_fields()) identifiers.push_back(field);
    return ReadInputFiles(*files, table.schema(), identifiers);
  }
  const auto* reader = std::get_if<std::shared_ptr<arrow::RecordBatchReader>>(&input);
  const TablePtr rows = reader != nullptr ? Drain(reader->get()) : std::get<TablePtr>(input);
  if (!rows) Reject("there are no rows to write: the table is null");
  Check(rows->Validate(), ErrorKind::kInvalidArgument);
  return {rows, Origin::kTyped};
}

/// The commit stands whatever happens here, so a failure is only a warning.
void RunServices(LockedTable& table, const WriteSettings& settings, Commit& commit) {
  StageClock clock(commit);
  try {
    table.Refresh();
    CompactIfDue(table, settings);
    CleanIfDue(table, settings);
    ResizeBucketsIfDue(table, settings);
  } catch (...) {
    commit.warnings.push_back(
        fmt::format("the write is committed, but the upkeep after it failed, and will be tried again: {}",
                    CurrentError(ErrorKind::kIo).what()));
  }
  clock.EndStage("services");
}

}  // namespace

Commit WriteRows(const std::shared_ptr<Storage>& folder, const Input& rows, const WriteOptions& options) {
  const auto* reader = std::get_if<std::shared_ptr<arrow::RecordBatchReader>>(&rows);
  const Input held = reader != nullptr ? Drain(reader->get()) : rows;  // A slow stream must not hold the lock.
  return WriteRows(folder, [&] { return Input(held); }, options);
}

Commit WriteRows(const std::shared_ptr<Storage>& folder, const std::function<Input()>& rows,
                 const WriteOptions& options) {
  WriteSettings settings(options);
  Commit commit = {.warnings = settings.warnings};
  StageClock clock(commit);
  std::optional<InputRows> input;
  std::optional<BatchWrite> write;
  const auto prepare = [&](const hudi::Snapshot& table) {
    if (!input) input = ReadInput(rows(), table);
    write.emplace(table, *input, settings);
  };

  // Taking the lock makes the folder, so the first rows of a table are checked before that.
  std::optional<hudi::TableConfig> new_config;
  if (!hudi::TableConfig::Load(*folder)) new_config = ConfigForNewTable(*folder, settings.options);
  if (new_config) {
    new_config->CheckWritable(*folder);
    if (settings.operation == Operation::kDelete) hudi::FailNoTable(*folder);
    prepare(hudi::Snapshot(folder, *new_config));
  }
  LockedTable table(folder, new_config);
  if (table.is_stored()) {
    CheckOptionsFitTable(*folder, table.snapshot().config(), settings.options);
    prepare(table.snapshot());
  }
  input.reset();
  clock.EndStage("prepare");

  write->Run(table, commit);
  settings.options = write->options();
  write.reset();
  if (commit.instant) RunServices(table, settings, commit);
  return commit;
}

}  // namespace lakedex
