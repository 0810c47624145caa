#pragma once

#include <string_view>

#include "base/columns.h"

namespace lakedex::pq {

/// Null unless the note can be read, and has the columns of `stored`.
SchemaPtr ParseNotedSchema(std::string_view note, const arrow::Schema& stored);

/// Arrow notes its own schema among a footer's keys and values, with the types that Parquet lacks. Null if there is
/// none.
SchemaPtr NotedSchema(const auto& footer, const arrow::Schema& stored) {
  const auto note = footer.find("ARROW:schema");
  return note != footer.end() ? ParseNotedSchema(note->second, stored) : nullptr;
}

}  // namespace lakedex::pq
