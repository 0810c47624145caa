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
using Options = std::map<std::string, std::string, std::less<>>;

/// Each named field is short for a Hudi option. Left empty, it comes from `options`, the table or Hudi's default.
struct WriteOptions {
  std::string operation;                  ///< upsert (the default), insert, bulk_insert or delete
  std::vector<std::string> key;           ///< Columns that identify a row. A new table needs them.
  std::vector<std::string> precombine;    ///< Of two rows with one key, the one with the higher values here wins.
  std::vector<std::string> partition_by;  ///< Columns whose values name a row's folder.
  std::string table_type;                 ///< cow (the default) or mor
  std::string index;                      ///< The write index; see WriteIndexNames().
  Options options;
};

/// A Hudi instant, a Delta version, an Iceberg snapshot id, tag or branch; or a point in time, which may be text.
using Version = std::variant<std::string, std::chrono::system_clock::time_point>;

}  // namespace lakedex
