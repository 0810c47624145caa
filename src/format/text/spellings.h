#pragma once

#include <string>

#include "base/columns.h"
#include "lakedex/options.h"

/// Dates and numbers as people write them, put as Arrow parses them.
namespace lakedex {

inline constexpr const char* kDateOrderOption = "lakedex.csv.date.order";
inline constexpr const char* kDecimalOption = "lakedex.csv.decimal";

/// `strings` as they are, unless every one is a date, or a number with a decimal comma. `type` is the table's for the
/// column, or null if it has none. Throws, naming the option that decides, if they can be read in two ways.
ColumnPtr StandardSpelling(const ColumnPtr& strings, const std::string& name, const TypePtr& type, char separator,
                           const Options& options);

}  // namespace lakedex
