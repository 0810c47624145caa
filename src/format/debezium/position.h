#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "format/json_tree.h"

/// An event's place in its database's log, as text that tables store. docs/streams.md gives the spellings.
namespace lakedex::debezium {

/// Empty if `source`, the member of an event, gives none that tells two changes of a row apart.
std::string PositionOf(const JsonNode& source, std::string_view op);

/// The empty position is the lowest.
std::strong_ordering ComparePositions(std::string_view left, std::string_view right);

/// Whether an event at `position` is news to a row that was last changed at `stored`.
bool Supersedes(std::string_view position, std::string_view stored);

/// What the delete and the create that make up a change of key have in common.
std::string_view ChangeOf(std::string_view position);

}  // namespace lakedex::debezium
