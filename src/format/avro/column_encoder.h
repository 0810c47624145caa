#pragma once

#include <arrow/type_fwd.h>

#include "format/avro/schema.h"

namespace lakedex::avro {

/// Encodes each row as a datum of `record`, after its length as four big-endian bytes. Works on all cores, and gives
/// the result in pieces. Columns are matched by name and have the types of ToArrowField(), or come from
/// ConstantColumn(). A field with no column is null.
arrow::BufferVector EncodeSizedDatums(const Schema& record, const arrow::Table& rows);

}  // namespace lakedex::avro
