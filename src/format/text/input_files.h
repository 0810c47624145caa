#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/columns.h"
#include "base/conform.h"
#include "format/text/json_input.h"
#include "lakedex/input.h"
#include "lakedex/options.h"

namespace lakedex {

struct InputRows {
  TablePtr rows;
  Origin origin = Origin::kTyped;
  std::map<std::string, std::vector<bool>> omitted;  ///< By column, the rows of JSON that leave it out, and are null.
  int64_t stale = 0;  ///< Rows that have been dropped already, as older than stored ones.
};

/// The table that the rows are for.
struct InputTarget {
  SchemaPtr schema;  ///< Null for a new table.
  std::vector<std::string> key;
  std::vector<std::string> partition;
  std::vector<std::string> ordering;
  const Options& options;
};

/// The rows of all the files, in order. Text is parsed by the table's types. Other columns get the type that their text
/// shows; key and partition fields become integers or text.
InputRows ReadInputFiles(const InputFiles& files, const InputTarget& target);

bool AreJsonLines(const InputFiles& files);
InputRows ReadJsonText(const NamedText& text, const InputTarget& target);

}  // namespace lakedex
