#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/error.h"
#include "lakedex/table.h"

/// Tables by name, and SQL over them. See docs/sql.md and docs/catalogs.md.
namespace lakedex {

/// A SELECT in DuckDB's dialect. Its tables are `inputs`, or else those that Connection::FindTable() gives.
struct Query {
  std::string sql;
  std::map<std::string, std::shared_ptr<arrow::Table>> inputs;
  bool explains = false;  ///< Then the result is lines of text, in one column.
  /// More tables, which may exceed memory. The query reads each of them once.
  std::map<std::string, std::shared_ptr<arrow::RecordBatchReader>> streams;
  /// More tables, each by its database and name, to be scanned with ScanOptions::meta and ScanOptions::addresses.
  std::map<std::string, std::pair<std::string, std::string>> addressed;
  /// If this is set, an engine may hand it rows of the result as they come, in place of returning them. It should
  /// then keep to `memory_bytes`, and spill the rest of its work to `spill_folder`.
  std::function<void(const std::shared_ptr<arrow::Table>&)> on_rows;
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

struct SqlResult {
  std::shared_ptr<arrow::Table> rows;  ///< Null if the statement gives none.
  bool is_summary = false;             ///< The one row counts what a write did.
  bool has_header = true;              ///< False for SHOW INDEX without FORMATTED.
  std::vector<std::string> warnings;
};

/// A session with a catalog, for one thread at a time.
class Connection {
 public:
  /// `location` is a warehouse's folder, or the URI of a catalog: "https://host/path" for Iceberg's REST protocol,
  /// "thrift://host:port", "glue://region" or "unity+https://host". `options` are the catalog's, and those of every
  /// table.
  explicit Connection(const std::string& location, const Options& options = {});

  /// Runs statements until one fails. Without an engine, those that compute rows are refused.
  void Run(std::string_view script, const std::function<void(const SqlResult&)>& on_result,
           const QueryEngine& engine = nullptr);

  /// `name` is "table" or "database.table". A Hive table has the partitions that a metastore lists at this moment.
  Table OpenTable(const std::string& name) const;
  /// An empty `database` is the one in use.
  std::optional<Table> FindTable(const std::string& database, const std::string& name) const;

  /// Registers a Hudi table and its partitions, or brings them up to date, and gives the names that it used. `name`
  /// defaults to the table's own; `hoodie.datasource.hive_sync.*` options of the table apply.
  std::vector<std::string> Sync(const Table& table, const std::string& name = "");

  struct Session;  ///< Internal.

 private:
  std::shared_ptr<Session> session_;
};

/// Whether the text has only whole statements, each ended by a semicolon.
bool EndsStatement(std::string_view script);

}  // namespace lakedex
