#pragma once

#include <string>
#include <vector>

#include "base/columns.h"

/// The values that mean something else than themselves when two rows with one key meet.
namespace lakedex {

/// An optional boolean column of the user's: a row where it is true deletes its key.
inline constexpr const char* kDeleteMark = "_hoodie_is_deleted";

/// A row deletes its key if the text of its value in `column` is one of `values`.
struct DeleteMarker {
  /// Sets the entries of the marked rows. `deletes` stays empty if it is, and no row is marked.
  void Mark(const arrow::Table& rows, std::vector<bool>& deletes) const;

  std::string column;
  std::vector<std::string> values;
};

/// Which values of a row are gaps. The winner of two rows takes the other's value for each of its gaps.
struct GapRule {
  enum class Kind : uint8_t { kNone, kNulls, kPlaceholders };

  bool is_on() const { return kind != Kind::kNone; }
  /// For each row; empty if the column has no gap.
  std::vector<bool> Find(const arrow::ChunkedArray& column) const;

  Kind kind = Kind::kNone;
  std::string placeholder;  ///< In columns of text or bytes.
};

}  // namespace lakedex
