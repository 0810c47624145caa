#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "lakedex/workers.h"

namespace lakedex {

/// Files that hold rows to write. Text is parsed by the table's column types, if the table exists.
struct InputFiles {
  std::vector<std::string> paths;  ///< "-" is standard input.
  std::string format;              ///< parquet, csv, jsonl, debezium-json or dms; if empty, each file's extension says.
};

using Input = std::variant<std::shared_ptr<arrow::RecordBatchReader>, std::shared_ptr<arrow::Table>, InputFiles,
                           std::shared_ptr<WorkerRows>>;

}  // namespace lakedex
