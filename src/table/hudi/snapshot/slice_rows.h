#pragma once

#include <functional>

#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// Shows the live rows of a slice: a row group at a time, and then the logged ones.
void VisitRows(const Snapshot& table, const FileSlice& slice, const SchemaPtr& columns,
               const std::function<void(const TablePtr&)>& visit);

}  // namespace lakedex::hudi
