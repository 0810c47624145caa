#pragma once

#include "index/state/indexed_table.h"
#include "lakedex/input.h"
#include "write/stream/table_writer.h"

namespace lakedex {

/// Whether the files are changes from a database, or lines that are to be committed bit by bit.
bool IsStream(const InputFiles& files, const WriteOptions& options);

/// WriteStream() for those. `opened` is only looked at; each commit goes through `writer`.
Commit WriteStreamFiles(const IndexedTable& table, WritableTable& opened, const InputFiles& files,
                        const TableWriter& writer);

}  // namespace lakedex
