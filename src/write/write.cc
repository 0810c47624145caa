#include "write/write.h"

#include <arrow/builder.h>

#include <map>
#include <utility>

#include "base/columns.h"
#include "base/conform.h"
#include "base/errors.h"
#include "format/text/input_files.h"
#include "lakedex/error.h"
#include "lakedex/workers.h"
#include "query/plan.h"
#include "query/row_stream.h"
#include "shuffle/pieces.h"
#include "storage/listed_folder.h"
#include "write/core/stage_clock.h"

namespace lakedex {
namespace {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;

TablePtr WithGaps(TablePtr rows, const std::map<std::string, std::vector<bool>>& omitted, int64_t first_row) {
  for (const auto& [name, omits] : omitted) {
    arrow::UInt8Builder gaps;
    Check(gaps.AppendValues(omits.begin() + first_row, omits.begin() + first_row + rows->num_rows()));
    static_assert(static_cast<Gap>(true) == Gap::kStoredOrNull);
    rows = WithColumn(*rows, std::string(steering::kGapPrefix) + name, AsColumn(Unwrap(gaps.Finish())));
  }
  return rows;
}

Commit WriteAndTidy(WritableTable& table, const RowsForTable& rows, bool may_unlock, bool dry_run) {
  if (dry_run && !table.is_new()) table.Look();
  if (dry_run) return CountBatch(table, rows);
  if (!table.is_new()) table.Lock();
  Commit commit = WriteBatch(table, rows, may_unlock);
  if (!commit.instant) return commit;
  StageClock clock(commit);
  try {
    table.RunUpkeep();
  } catch (...) {  // The commit stands whatever happens here.
    commit.warnings.push_back(
        fmt::format("the write is committed, but the upkeep after it failed, and will be tried again: {}",
                    CurrentError(ErrorKind::kIo).what()));
  }
  clock.EndStage("services");
  return commit;
}

}  // namespace

Commit WriteRows(WritableTable& table, const Input& rows, bool dry_run) {
  std::optional<InputRows> input;  // Standard input can be read only once.
  if (const auto* reader = std::get_if<ReaderPtr>(&rows))
    input = InputRows::Of(*reader);  // A slow stream must not hold the lock.
  const auto read_once = [&](const WritableSnapshot& snapshot) {
    if (!input) input = ReadInput(rows, snapshot);
    return AsWriteInput(*input, snapshot.settings());
  };
  return WriteAndTidy(table, read_once, /*may_unlock=*/true, dry_run);
}

Commit WriteLocked(WritableTable& table, const RowsForTable& rows, bool dry_run) {
  return WriteAndTidy(table, rows, /*may_unlock=*/false, dry_run);
}

InputRows ScanMatches(const IndexedTable& table, ScanOptions options) {
  options.addresses = true;
  const auto plan = RestartIfOvertaken([&] { return std::make_shared<const Scan::Plan>(table.Opened(), options); });
  return InputRows::Produced([&](const auto& add) {
    add(Unwrap(arrow::Table::MakeEmpty(plan->schema())));
    for (RowStream stream(plan); const TablePtr rows = stream.Next();) add(rows);
  });
}

Commit DeleteMatches(WritableTable& table, const IndexedTable& scanned, const Where& where, bool dry_run) {
  const auto matches = [&](const WritableSnapshot& now) {
    return WriteInput{ScanMatches(scanned, {.columns = KeyColumnsOf(now.shape()), .where = where}),
                      WriteInput::Kind::kMatches};
  };
  return WriteLocked(table, matches, dry_run);
}

InputRows ReadInput(const Input& input, const WritableSnapshot& table) {
  if (const auto* files = std::get_if<InputFiles>(&input)) return ReadInputFiles(*files, TargetOf(table));
  if (const auto* parts = std::get_if<std::shared_ptr<WorkerRows>>(&input)) {
    if (!*parts || table.settings().resources.workers == nullptr)
      Reject("rows on workers can be written only while UsingWorkers");
    return {.rows = Unwrap(arrow::Table::MakeEmpty((*parts)->schema())), .parts = *parts};
  }
  const auto& rows = std::get<TablePtr>(input);
  if (!rows) Reject("there are no rows to write: the table is null");
  CheckValid(*rows);
  return InputRows::Of(rows->schema(), Origin::kTyped, [rows] { return RowsOf(rows); });
}

InputTarget TargetOf(const WritableSnapshot& table) {
  const TableShape& shape = table.shape();
  return {shape.schema, shape.key, shape.partition, shape.precombine, table.settings().options, shape.may_widen};
}

WriteInput AsWriteInput(InputRows rows, const WriteSettings& settings) {
  if (!settings.is_partial) return {std::move(rows)};
  if (settings.operation != Operation::kUpsert) Reject("only an upsert can be partial");
  const auto omitted = std::make_shared<decltype(rows.omitted)>(std::move(rows.omitted));
  rows.rows = WithGaps(rows.rows, *omitted, 0);
  if (rows.replay) {
    rows.replay = [omitted, replay = rows.replay]() -> RowSource {
      return [omitted, source = replay(), done = int64_t{0}]() mutable {
        const TablePtr piece = source();
        return piece ? WithGaps(piece, *omitted, std::exchange(done, done + piece->num_rows())) : nullptr;
      };
    };
  }
  return {std::move(rows), WriteInput::Kind::kPartial};
}

std::vector<std::string> KeyColumnsOf(const TableShape& shape) {
  if (!shape.key_column.empty()) return {shape.key_column};
  return shape.schema ? arrow::Schema(ColumnsHolding(*shape.schema, shape.key)).field_names()
                      : std::vector<std::string>();
}

}  // namespace lakedex
