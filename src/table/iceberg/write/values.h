#pragma once

#include <string>

#include "base/columns.h"
#include "base/time_text.h"
#include "format/avro/schema.h"

/// Single values as a manifest has them. A datum is a number, a boolean or bytes; that of a decimal is big-endian.
/// A type is one of Iceberg's names, such as "long".
namespace lakedex::iceberg {

Json DatumOf(const arrow::Array& values, int64_t row);
Json DatumOf(const arrow::Scalar& value);

inline bool IsDecimal(const std::string& type) { return type.starts_with("decimal"); }
Int128 UnscaledOf(const Json& decimal);

/// Neither is null or NaN.
bool IsLess(const Json& left, const Json& right, const std::string& type);
/// In Iceberg's binary form.
std::string EncodeBound(const Json& datum, const std::string& type);

/// The first `count` characters of UTF-8 text.
std::string_view FirstCharacters(std::string_view text, int64_t count);

}  // namespace lakedex::iceberg
