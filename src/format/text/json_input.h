#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"

namespace lakedex {

struct NamedText {
  std::string name;
  std::string_view text;
  int64_t lines_before = 0;
};

/// Parses one object a line, from any number of texts.
class JsonLinesParser {
 public:
  /// An object becomes a map where `table_schema`, which may be null, has one.
  static std::unique_ptr<JsonLinesParser> Make(const SchemaPtr& table_schema);
  virtual ~JsonLinesParser() = default;

  /// The rows in blocks. Every scalar is a string, so that a number keeps its digits until its type is known; a block
  /// has only the fields that its rows name.
  virtual std::vector<TablePtr> Parse(const NamedText& text) = 0;
  /// The fields of all the rows so far, with the types that their values show.
  virtual SchemaPtr GuessSchema(std::span<const std::string> identifiers) const = 0;
  /// By column, the rows so far that leave it out; only for columns that some row does.
  virtual std::map<std::string, std::vector<bool>> Omitted() const = 0;
};

}  // namespace lakedex
