#pragma once

#include <arrow/type_fwd.h>

#include <string>

namespace lakedex::cli {

struct RowOutput {
  std::string format;       ///< table, csv, jsonl, parquet or arrow. If empty, the file's extension says; else table.
  std::string file;         ///< Empty for standard output. A file appears only once it is complete.
  bool exact_text = false;  ///< Leaves text that a spreadsheet would run as a formula as it is in CSV.
};

/// Streams the rows in bounded memory.
void WriteRows(arrow::RecordBatchReader& rows, const RowOutput& output);

}  // namespace lakedex::cli
