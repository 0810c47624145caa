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
#include "lakedex/query.h"
#include "lakedex/table.h"

/// Tables by name, and SQL over them. See docs/sql.md and docs/catalogs.md.
namespace lakedex {

struct SqlResult {
  std::shared_ptr<arrow::Table> rows;  ///< Null if the statement gives none.
  bool is_summary = false;             ///< The one row counts what a write did.
  bool has_header = true;              ///< False for SHOW INDEX without FORMATTED.
  std::vector<std::string> warnings;
};

/// For the statements of one script that change rows.
struct ChangeOptions {
  Options options;       ///< Beside the session's.
  bool dry_run = false;  ///< UPDATE, DELETE and MERGE only count, and other statements that write are refused.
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
           const QueryEngine& engine = nullptr, const ChangeOptions& changes = {});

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
/// Its parameters, outside quotes and comments, in order: "?" for each of those, and the name or number after a `$`.
std::vector<std::string> ParametersOf(std::string_view script);

}  // namespace lakedex
