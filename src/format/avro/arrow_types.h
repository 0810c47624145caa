#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "format/avro/schema.h"

namespace lakedex::avro {

/// Throws for a union of several types, and for logical types that Arrow would misread.
std::shared_ptr<arrow::Field> ToArrowField(const std::string& name, const Schema& schema);
std::shared_ptr<arrow::Schema> ToArrowSchema(const Schema& record);

/// A decimal's unscaled value from its big-endian bytes.
arrow::Decimal128 ToDecimal(std::string_view bytes);

/// The reverse of ToArrowSchema(), for a record with this full name. Nested records and decimals are named as Spark
/// names them.
Json FromArrowSchema(const arrow::Schema& schema, const std::string& full_name);

}  // namespace lakedex::avro
