#pragma once

#include <string_view>

#include <memory>
#include "format/text/input_rows.h"
#include "write/core/event_log.h"

namespace lakedex {

/// Beside kFileColumn and kPositionColumn, these columns tell the engine what to do with a row, and are not stored.
namespace steering {
inline constexpr std::string_view kPrefix = "_lakedex_";
inline constexpr const char* kDeletes = "_lakedex_deletes";  ///< The row at the address goes.
inline constexpr const char* kInserts = "_lakedex_inserts";  ///< Without this column, every row has an address.
/// A struct of precombine columns, which decide between two changes to one row.
inline constexpr const char* kRank = "_lakedex_rank";
inline constexpr std::string_view kGapPrefix = "_lakedex_gap_";  ///< The name of a column follows; the values are Gaps.
/// The engine adds these two for TableShape::takes_origins. They give the file id and the position of the stored row
/// that an inserted one succeeds, and are null for a new row.
inline constexpr const char* kOriginFile = "_lakedex_origin_file";
inline constexpr const char* kOriginPosition = "_lakedex_origin_position";
}  // namespace steering

/// The rows of a write, and what they mean.
struct WriteInput : InputRows {
  enum class Kind : uint8_t {
    kRows,       ///< Whole rows, which find the stored ones by key.
    kPartial,    ///< The same, but a column that a row leaves out keeps its stored value.
    kEvents,     ///< Partial rows from a database, which `events` explains.
    kMatches,    ///< New values for the rows at addresses. A row with no address is new, and its key must be too.
    kCompleted,  ///< What partial rows come to: whole rows with addresses, which follow their partition values.
  };

  bool is_partial() const { return kind == Kind::kPartial || kind == Kind::kEvents; }
  bool is_addressed() const { return kind == Kind::kMatches || kind == Kind::kCompleted; }
  bool Steers(std::string_view column) const { return kind != Kind::kRows && column.starts_with(steering::kPrefix); }

  Kind kind = Kind::kRows;
  std::shared_ptr<const EventLog> events;
  std::optional<SourceState> source;  ///< What the table is to know of its source, if no `events` say.
};

}  // namespace lakedex
