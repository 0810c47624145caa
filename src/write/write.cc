#include "write/write.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <optional>

#include "base/errors.h"
#include "format/text/input_files.h"
#include "write/batch_write.h"
#include "write/locked_table.h"
#include "write/rivals.h"
#include "write/services/service.h"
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
    RunDueServices(table, settings);
  } catch (...) {
    commit.warnings.push_back(
        fmt::format("the write is committed, but the upkeep after it failed, and will be tried again: {}",
                    CurrentError(ErrorKind::kIo).what()));
  }
  clock.EndStage("services");
}

/// Absent if the folder holds a table, which another writer may be creating just now.
std::optional<hudi::TableConfig> NewConfig(const Storage& folder, const Options& options) {
  try {
    return hudi::TableConfig::Load(folder) ? std::nullopt : std::optional(ConfigForNewTable(folder, options));
  } catch (const Error&) {
    if (!hudi::TableConfig::Load(folder)) throw;
    return std::nullopt;
  }
}

using RowSource = std::function<InputRows(const hudi::Snapshot&)>;

Commit Attempt(const std::shared_ptr<Storage>& folder, const RowSource& rows, WriteSettings settings, bool may_unlock) {
  Commit commit = {.warnings = settings.warnings};
  StageClock clock(commit);
  std::optional<BatchWrite> write;

  // Taking the lock makes the folder, so the first rows of a table are checked before that.
  const std::optional<hudi::TableConfig> new_config = NewConfig(*folder, settings.options);
  if (new_config) {
    new_config->CheckWritable(*folder);
    if (settings.operation == Operation::kDelete) hudi::FailNoTable(*folder);
    const hudi::Snapshot unborn(folder, *new_config);
    write.emplace(unborn, rows(unborn), settings);
  }
  LockedTable table(folder, new_config);
  if (may_unlock) table.AllowUnlock();
  if (table.is_stored()) {
    CheckOptionsFitTable(*folder, table.snapshot().config(), settings.options);
    write.emplace(table.snapshot(), rows(table.snapshot()), settings);
  }
  clock.EndStage("prepare");

  write->Run(table, commit);
  settings.options = write->options();
  write.reset();
  if (commit.instant) RunServices(table, settings, commit);
  return commit;
}

Commit WriteUntilWon(const std::shared_ptr<Storage>& folder, const RowSource& rows, const WriteOptions& options,
                     bool may_unlock) {
  const WriteSettings settings(options);
  Commit commit;
  RetryLostRaces(*folder, [&](bool has_lost) { commit = Attempt(folder, rows, settings, may_unlock && !has_lost); });
  return commit;
}

}  // namespace

Commit WriteRows(const std::shared_ptr<Storage>& folder, const Input& rows, const WriteOptions& options) {
  const auto* reader = std::get_if<std::shared_ptr<arrow::RecordBatchReader>>(&rows);
  const Input held = reader != nullptr ? Drain(reader->get()) : rows;  // A slow stream must not hold the lock.
  std::optional<InputRows> input;                                      // Standard input can be read only once.
  const auto read_once = [&](const hudi::Snapshot& table) {
    return input ? *input : input.emplace(ReadInput(held, table));
  };
  return WriteUntilWon(folder, read_once, options, /*may_unlock=*/true);
}

Commit WriteRows(const std::shared_ptr<Storage>& folder, const std::function<Input()>& rows,
                 const WriteOptions& options) {
  const auto read_anew = [&](const hudi::Snapshot& table) { return ReadInput(rows(), table); };
  return WriteUntilWon(folder, read_anew, options, /*may_unlock=*/false);
}

}  // namespace lakedex
