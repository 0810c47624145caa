#pragma once

#include "base/columns.h"
#include "format/parquet/edit.h"
#include "format/parquet/file.h"
#include "source/hudi/snapshot.h"

namespace lakedex::hudi {

/// What a slice's logs do to its base file, with the new rows in `columns`, which may include meta columns.
/// `base` is the slice's open base file, or null if it has none.
pq::Edit MergeLogs(const Snapshot& table, const FileSlice& slice, const pq::File* base, const SchemaPtr& columns);

}  // namespace lakedex::hudi
