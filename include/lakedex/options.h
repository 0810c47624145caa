#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lakedex {

/// Hudi's `hoodie.*` options and our `lakedex.*` ones, by name. See docs/options.md.
/// Those named `lakedex.storage.*` say how to reach an object store. They may hold secrets: never store or print them.
using Options = std::map<std::string, std::string, std::less<>>;

/// Each named field is short for a Hudi option. Left empty, it comes from `options`, the table or Hudi's default.
struct WriteOptions {
  /// upsert (the default), insert, bulk_insert, delete, insert_overwrite, insert_overwrite_table or delete_partition
  std::string operation;
  std::vector<std::string> key;           ///< Columns that identify a row. A new table needs them.
  std::vector<std::string> precombine;    ///< Of two rows with one key, the one with the higher values here wins.
  std::vector<std::string> partition_by;  ///< Columns whose values name a row's folder.
  std::string table_type;                 ///< cow (the default) or mor
  std::string index;                      ///< The write index; see WriteIndexNames().
  Options options;
  std::string format;  ///< Of a new table: hudi (the default), delta or iceberg.
};

/// Left empty, a field comes from the table's `hoodie.clustering.*` options.
struct ClusterOptions {
  std::vector<std::string> sort_by;  ///< Without any, small files are joined and their rows keep their order.
  bool zorder = false;               ///< Gives each of those columns the same weight, along a Z-order curve.
  bool dry_run = false;
};

/// A Hudi instant, a Delta version, an Iceberg snapshot id, tag or branch; or a point in time, which may be text.
using Version = std::variant<std::string, std::chrono::system_clock::time_point>;

}  // namespace lakedex
