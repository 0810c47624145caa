#pragma once

#include <span>
#include <string>

#include "base/columns.h"
#include "table/hudi/snapshot/snapshot.h"
#include "table/hudi/timeline/write_details.h"

/// With hoodie.table.cdc.enabled, each base file that succeeds another has a log beside it of the rows that changed.
/// Spark's reader of changes works out the rest from new groups, replaced groups and ordinary logs.
namespace lakedex::hudi {

/// Rows that underwent one kind of change, without their meta columns.
struct ChangedRows {
  const char* operation;  ///< "i", "u" or "d".
  ColumnPtr keys;
  TablePtr before;  ///< Null for inserts.
  TablePtr after;   ///< Null for deletes.
};

/// Whether a change log has the old rows, and not just their keys.
bool LogsOldRows(const TableConfig& config);

/// Writes the log for `file`, and enters it in `details`. `row_schema` is the Avro schema of the rows.
void WriteChangeLog(const Snapshot& table, const FileChange& file, const std::string& instant,
                    const std::string& row_schema, std::span<const ChangedRows> changes, WriteDetails& details);

}  // namespace lakedex::hudi
