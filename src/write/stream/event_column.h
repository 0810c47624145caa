#pragma once

#include <span>
#include <string>
#include <vector>

#include "format/debezium/source_type.h"
#include "format/text/input_rows.h"
#include "write/core/event_log.h"

namespace lakedex {

/// What one event has for one column.
struct Cell {
  const JsonNode* value = nullptr;  ///< Null if it has none.
  const debezium::SourceType* type = nullptr;
  std::string_view line;
};

struct DecodedColumn {
  /// In the type of `field`. With `may_widen`, numbers that do not fit give it a wider type.
  static DecodedColumn Of(std::span<const Cell> cells, const arrow::Field& field, bool may_widen,
                          const Options& options);

  ColumnPtr values;
  BadLines::Faults faults;      ///< If there are any, the values are of no use.
  BadLines::Faults widened_by;  ///< The lines that needed the wider type.
};

/// For values without a schema: the type that the same would have in a file of JSON Lines. Null's if there are none.
TypePtr GuessType(std::span<const Cell> cells, const std::string& column, const InputTarget& target);

}  // namespace lakedex
