#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lakedex/error.h"
#include "lakedex/options.h"

namespace lakedex {

struct ScanOptions {
  std::optional<std::vector<std::string>> columns;  ///< All of them if absent.
  std::optional<Version> as_of;                     ///< The newest version if absent.
  bool meta = false;                                ///< Puts the five `_hoodie_*` columns first.
  bool read_optimized = false;                      ///< Reads a merge-on-read table's base files and not its logs.
};

/// The rows of one version of a table. Later commits do not change them.
class Scan {
 public:
  class Plan;
  explicit Scan(std::shared_ptr<const Plan> plan);

  std::shared_ptr<arrow::Schema> schema() const;
  /// Streams the rows in bounded memory. ErrorFrom() turns a failed read back into an Error.
  std::shared_ptr<arrow::RecordBatchReader> ToReader() const;
  std::shared_ptr<arrow::Table> ToTable() const;

 private:
  std::shared_ptr<const Plan> plan_;
};

/// The Error behind a status that one of our readers returned; any other status becomes an I/O error.
Error ErrorFrom(const arrow::Status& status);

}  // namespace lakedex
