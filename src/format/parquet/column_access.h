#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "format/parquet/file.h"

/// Reads that skip Arrow's decoder, because they need no arrays or only a few pages.
namespace lakedex::pq {

using StringVisitor = std::function<void(int64_t first_position, std::span<const std::string_view> values)>;

/// Shows `visit` a flat string column of one row group, a page at a time. A null is empty.
void VisitStrings(const File& file, const RowGroup& group, std::string_view column, const StringVisitor& visit);

/// The values of one top-level column at ascending `positions`, as the type of `field`.
ColumnPtr ReadAt(const File& file, const FieldPtr& field, std::span<const int64_t> positions);

}  // namespace lakedex::pq
