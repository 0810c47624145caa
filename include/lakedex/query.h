#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "lakedex/error.h"
#include "lakedex/options.h"

/// What lakedex asks of a query engine.
namespace lakedex {

/// A SELECT in DuckDB's dialect. Its tables are `inputs`, or else those that Connection::FindTable() gives.
/// Each `?` of a script has become `$1`, `$2` and so on, whose values the engine is to know.
struct Query {
  std::string sql;
  std::map<std::string, std::shared_ptr<arrow::Table>> inputs;
  bool explains = false;  ///< Then the result is lines of text, in one column.
  /// More tables, which may exceed memory. The query reads each of them once.
  std::map<std::string, std::shared_ptr<arrow::RecordBatchReader>> streams;
  /// More tables, each by its database and name, to be scanned with ScanOptions::meta and ScanOptions::addresses.
  std::map<std::string, std::pair<std::string, std::string>> addressed;
  /// VERSION AS OF and TIMESTAMP AS OF become the name of a database, which stands for another one at a version.
  std::map<std::string, std::pair<std::string, Version>> versions;
  /// The rows go to the user alone, so an engine may keep them and deliver them by itself.
  bool is_result = false;
  /// If this is set, an engine may hand it rows of the result as they come, in place of returning them.
  std::function<void(const std::shared_ptr<arrow::Table>&)> on_rows;
  /// While it streams rows, an engine should keep to these, and spill the rest of its work.
  int64_t memory_bytes = 0;
  int64_t threads = 0;
  std::string spill_folder;
};

/// lakedex plans scans, and leaves joins and aggregates to an engine. The Python package supplies DuckDB.
using QueryEngine = std::function<std::shared_ptr<arrow::Table>(const Query& query)>;

/// For an engine to throw, so that the message can point into the user's statement.
class QuerySyntaxError : public Error {
 public:
  QuerySyntaxError(size_t offset, const std::string& problem)
      : Error(ErrorKind::kInvalidArgument, problem), offset_(offset) {}
  size_t offset() const { return offset_; }

 private:
  size_t offset_;
};

}  // namespace lakedex
