#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/json/from_string.h>
#include <gmock/gmock.h>

#include "base/columns.h"
#include "base/errors.h"

namespace lakedex {
namespace {

TEST(TakeRows, EqualsArrowsAcrossSlicedChunks) {
  const std::vector<int64_t> rows = {4, 0, 6, 1, 1, 3, 5, 2};
  for (const TypePtr& type : {arrow::int16(), arrow::date32(), arrow::float64(), arrow::utf8()}) {
    const ArrayPtr all = Unwrap(arrow::json::ArrayFromJSONString(
        type, type == arrow::utf8() ? R"(["a", "", null, "bcd", "e"])" : "[1, 0, null, 234, 5]"));
    const auto column = std::make_shared<arrow::ChunkedArray>(
        arrow::ArrayVector{all->Slice(3), all->Slice(0, 0), all->Slice(1), all->Slice(0, 1)});
    const ColumnPtr expected = Unwrap(arrow::compute::Take(column, NumberColumn(rows))).chunked_array();
    const ColumnPtr taken = TakeRows(column, rows);
    EXPECT_TRUE(taken->ValidateFull().ok() && taken->Equals(expected)) << taken->ToString();
  }
}

}  // namespace
}  // namespace lakedex
