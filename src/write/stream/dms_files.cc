#include "write/stream/dms_files.h"

#include <deque>

#include "format/text/input_files.h"
#include "write/core/counts.h"
#include "write/write.h"

namespace lakedex {
namespace {

constexpr const char* kOpColumn = "Op";

RowEvent::Kind KindOf(std::string_view op, size_t row) {
  if (op == "I" || op.empty()) return RowEvent::Kind::kSnapshot;
  if (op != "U" && op != "D") Reject("row {} has the {} '{}', and not I, U or D", row + 1, kOpColumn, op);
  return op == "U" ? RowEvent::Kind::kUpdate : RowEvent::Kind::kDelete;
}

/// `names` keeps what the result points to.
WriteInput ReadChanges(const WritableSnapshot& table, const std::string& path, std::deque<std::string>& names) {
  InputRows input = ReadInputFiles({{path}}, TargetOf(table));
  const int op_column = input.rows->schema()->GetFieldIndex(kOpColumn);
  if (op_column < 0 && input.origin == Origin::kText &&
      !FindField(*input.rows->schema(), table.shape().key.empty() ? "" : table.shape().key[0]))
    Reject("the first line of {} does not name the key. Have DMS write a header, with its setting AddColumnName.",
           path);
  if (op_column < 0) return {std::move(input)};
  const TablePtr rows = Collect(input.Read(), input.rows->schema());
  const ColumnPtr column = Conform(rows->column(op_column), arrow::Field(kOpColumn, arrow::utf8()), Origin::kTyped);
  std::vector<std::string_view> ops;
  AppendViews(*column, ops);
  const auto log = std::make_shared<EventLog>(EventLog{.source = table.ledger().source()});
  for (size_t row = 0; row < ops.size(); ++row)
    log->rows.push_back({.kind = KindOf(ops[row], row), .line = names.emplace_back(fmt::format("row {}", row + 1))});
  return {{Unwrap(rows->RemoveColumn(op_column)), input.origin}, WriteInput::Kind::kEvents, log};
}

}  // namespace

Commit WriteDmsFiles(const InputFiles& files, const TableWriter& writer) {
  Commit total;
  for (const std::string& path : files.paths) {
    std::deque<std::string> names;
    try {
      AddCommit(writer({},
                       [&](WritableTable& table) {
                         if (table.settings().txn && files.paths.size() > 1)
                           Reject("each file of DMS is a commit, so give one for each transaction number");
                         return WriteLocked(table,
                                            [&](const WritableSnapshot& now) { return ReadChanges(now, path, names); });
                       }),
                total);
    } catch (const BadLines& bad) {
      Reject("{} of {}: {}", bad.faults().begin()->first, path, bad.what());
    }
  }
  return total;
}

}  // namespace lakedex
