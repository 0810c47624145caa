#pragma once

#include <span>
#include <string>

#include "base/columns.h"
#include "base/conform.h"
#include "lakedex/input.h"

namespace lakedex {

struct InputRows {
  TablePtr rows;
  Origin origin = Origin::kTyped;
};

/// The rows of all the files, in order. Text is parsed by the types of `table_schema`, which is null for a new table.
/// Other columns get the type that their text shows; `identifiers` (key and partition fields) become integers or text.
InputRows ReadInputFiles(const InputFiles& files, const SchemaPtr& table_schema,
                         std::span<const std::string> identifiers);

}  // namespace lakedex
