#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"

namespace lakedex {

struct JsonRows {
  /// For each text, its rows in blocks. Every scalar is a string, so that a number keeps its digits until its type is
  /// known; a block has only the fields that its rows name.
  std::vector<std::vector<TablePtr>> blocks;
  /// By column, the rows that leave it out, counted through all the texts; only for columns that some row does.
  std::map<std::string, std::vector<bool>> omitted;
  /// The fields of all the rows, with the types that their values show.
  SchemaPtr guessed_schema;
};

struct NamedText {
  std::string name;
  std::string_view text;
};

/// Parses one object a line. An object becomes a map where `table_schema`, which may be null, has one.
JsonRows ParseJsonLines(std::span<const NamedText> texts, const SchemaPtr& table_schema,
                        std::span<const std::string> identifiers);

}  // namespace lakedex
