#pragma once

#include <span>
#include <string_view>

#include "format/debezium/event.h"
#include "write/core/schema_change.h"
#include "write/core/writable_snapshot.h"
#include "write/core/write_input.h"

namespace lakedex {

struct EventLine {
  const debezium::Event* event = nullptr;
  std::string_view text;
};

/// The table's columns must change before it can take some events.
struct NeedsChange : std::exception {
  explicit NeedsChange(SchemaChange needed, BadLines::Faults lines = {})
      : change(std::move(needed)), needed_by(std::move(lines)) {}

  SchemaChange change;
  BadLines::Faults needed_by;  ///< If the change is refused, these lines are bad; if there are none, the stream stops.
};

/// The rows that the events change. They point into `lines`. Throws BadLines and NeedsChange.
WriteInput RowsOfEvents(const WritableSnapshot& table, std::span<const EventLine> lines, SourceState source);

/// "id=7", as far as the event gives the table's key.
std::string DescribeKey(const debezium::Event& event, std::span<const std::string> key);

}  // namespace lakedex
