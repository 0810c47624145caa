#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

#include "base/columns.h"

namespace lakedex {

/// Where values come from, which decides the conversions that are fair.
enum class Origin : uint8_t {
  kTyped,   ///< The user's typed rows: a number stays a number and text stays text.
  kSparse,  ///< The same, but absent struct fields are null.
  kText,    ///< A text file: strings are parsed, and a blank one is null unless text or bytes are wanted.
  kStored,  ///< A file that may predate the table's schema: absent struct fields are null and extra ones are dropped.
  /// The same, but as Hudi reads its files. Numbers widen to the nearest float, from float by its text, and to Java's
  /// text. Microseconds that should be milliseconds were mislabelled, and fixed bytes that should be a list are a
  /// vector.
  kJava,
};

/// `column` as the type of `field`, with no value changed; nulls fit any type. Throws, naming the column and the row,
/// if that is impossible; `rows_before` shifts that row's number.
ColumnPtr Conform(const ColumnPtr& column, const arrow::Field& field, Origin origin, int64_t rows_before = 0);

/// The usual text of a UUID's 16 bytes.
std::string UuidText(std::string_view bytes);

/// Rows of a Hudi file in the columns of `schema`, matched by name. A column that `rows` lacks is null.
TablePtr ConformStored(const arrow::Table& rows, const SchemaPtr& schema);

/// Whether `column` holds a null, at any depth, where `field` allows none. Their types have the same shape.
bool HasForbiddenNull(const arrow::ChunkedArray& column, const arrow::Field& field);

}  // namespace lakedex
