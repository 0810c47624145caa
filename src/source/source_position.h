#pragma once

namespace lakedex {

/// The column in which a table that mirrors a database keeps each row's place in that database's log. Like a meta
/// column, it is read only on request, and a write need not give it.
inline constexpr const char* kSourcePosition = "_source_position";

}  // namespace lakedex
