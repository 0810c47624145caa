#pragma once

#include <arrow/compute/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "lakedex/error.h"
#include "lakedex/options.h"

namespace lakedex {

/// A condition that the caller's own code decides. Any thread may call its functions, and several at once.
struct CustomFilter {
  /// The names of the table's columns that `test` needs.
  std::function<std::vector<std::string>(const arrow::Schema& table)> columns;
  /// A boolean array that is true for the rows that pass.
  std::function<std::shared_ptr<arrow::Array>(const std::shared_ptr<arrow::RecordBatch>& rows)> test;
  /// The same condition, or null. It prunes, and if lakedex can evaluate all of it, the functions are never called.
  std::shared_ptr<const arrow::compute::Expression> expression;
};

/// A condition on rows: SQL text such as "city = 'Oslo' AND fare > 10", an Arrow expression, a custom filter, or a
/// table of keys, one of which a row must equal in all of its columns. See docs/reading.md.
using Where = std::variant<std::string, std::shared_ptr<const arrow::compute::Expression>,
                           std::shared_ptr<arrow::Table>, CustomFilter>;

/// Together they address a row within one version of a table.
inline constexpr const char* kFileColumn = "_lakedex_file";
inline constexpr const char* kPositionColumn = "_lakedex_position";

/// For ORDER BY with LIMIT: about so many of the table's rows, which come first in the order of a column. Every row
/// that is left out comes after every row that is given.
struct LeadingRows {
  std::string column;
  int64_t count = 0;
  bool descending = false;
  bool nulls_first = false;
};

struct ScanOptions {
  std::optional<std::vector<std::string>> columns;  ///< All of them if absent.
  std::optional<Where> where;
  std::optional<Version> as_of;  ///< The newest version if absent.
  std::optional<Version> since;  ///< Hudi: only the rows that a commit after this one inserted or updated.
  std::optional<Version> until;  ///< With `since`: the last commit that counts. The newest if absent.
  std::optional<int64_t> limit;
  bool meta = false;                 ///< Puts Hudi's five `_hoodie_*` columns first.
  bool read_optimized = false;       ///< Reads a merge-on-read table's base files and not its logs.
  bool use_indexes = true;           ///< Secondary ones where they pay, and for a Hudi record key the write index.
  std::vector<std::string> indexes;  ///< Secondary indexes to use whatever they cost, and no others.
  std::optional<std::set<std::string>> parts;  ///< Only these of Scan::Parts(), whose version `as_of` must be.
  bool addresses = false;                      ///< Puts kFileColumn and kPositionColumn last.
  /// Lets the scan leave out the other rows, where it can tell them cheaply. See Scan::has_only_leading_rows().
  std::optional<LeadingRows> leading;
};

/// A scan's rows in portions, which other processes can read by their names.
struct ScanParts {
  std::string version;  ///< Empty if the table has no versions.
  std::map<std::string, int64_t> bytes_by_name;
};

/// What a scan did with the table's data files. Logs, delete files and the table's metadata are not counted.
struct Explanation {
  std::string format;
  std::string version;               ///< Empty if the table has no versions.
  std::vector<std::string> indexes;  ///< The names of those used.
  int64_t rows = 0;
  int64_t files_read = 0;
  int64_t files_skipped = 0;
  int64_t row_groups_read = 0;
  int64_t row_groups_skipped = 0;  ///< In the files that were read.
  int64_t bytes_read = 0;
  int64_t bytes_skipped = 0;
  std::string plan;
  std::string plan_without_indexes;
  std::map<std::string, std::string> unused_indexes;  ///< Why not, by name.
};

/// The rows of one version of a table. Later commits do not change them.
class Scan {
 public:
  class Plan;  ///< Internal.

  std::shared_ptr<arrow::Schema> schema() const;
  /// As `as_of` takes it; empty if the table has no versions.
  std::string version() const;
  /// Whether ScanOptions::leading took effect.
  bool has_only_leading_rows() const;
  /// Of damaged indexes, which the scan does without.
  const std::vector<std::string>& warnings() const;
  /// Streams the rows in bounded memory. ErrorFrom() turns a failed read back into an Error.
  std::shared_ptr<arrow::RecordBatchReader> ToReader() const;
  std::shared_ptr<arrow::Table> ToTable() const;
  /// From the table's metadata and footers, unless the filter needs the rows themselves.
  int64_t CountRows() const;
  /// Roughly how many rows the files hold that it would read. It opens at most one of them.
  int64_t EstimateRows() const;
  /// Another scan of the same version, which need not open the table again. `options` must name no version.
  Scan Rescan(const ScanOptions& options) const;
  /// Those that may hold a match.
  ScanParts Parts() const;
  /// Runs the scan, and drops its rows.
  Explanation Explain() const;

 private:
  friend class Table;
  explicit Scan(std::shared_ptr<const Plan> plan);

  std::shared_ptr<const Plan> plan_;
};

/// The Error behind a status that one of our readers returned; any other status becomes an I/O error.
Error ErrorFrom(const arrow::Status& status);

}  // namespace lakedex
