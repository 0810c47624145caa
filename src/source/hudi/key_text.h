#pragma once

#include <arrow/type_fwd.h>

#include "base/columns.h"

namespace lakedex::hudi {

/// Whether values of this type can be part of a record key or a partition path.
bool HasKeyText(const arrow::DataType& type);

/// Each value as the string that Hudi's upsert makes of it in Java. Nulls stay null.
ColumnPtr KeyText(const ColumnPtr& column);
/// The reverse, for one value.
ColumnPtr ParseKeyText(std::string_view text, const arrow::Field& field);

}  // namespace lakedex::hudi
