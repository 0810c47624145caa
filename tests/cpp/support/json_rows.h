#pragma once

#include <arrow/json/from_string.h>
#include <arrow/table.h>

#include <string_view>

#include "base/columns.h"
#include "base/errors.h"

namespace lakedex {

/// `json` is an array of rows, each an array of values.
inline TablePtr RowsFromJson(const TypePtr& row_type, std::string_view json) {
  const ArrayPtr rows = Unwrap(arrow::json::ArrayFromJSONString(row_type, json));
  return Unwrap(arrow::Table::FromChunkedStructArray(AsColumn(rows)));
}

}  // namespace lakedex
