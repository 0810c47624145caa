#pragma once

#include <functional>
#include <memory>

#include "format/text/input_files.h"
#include "lakedex/commit.h"
#include "lakedex/input.h"
#include "lakedex/options.h"
#include "source/hudi/snapshot.h"
#include "storage/storage.h"

namespace lakedex {

/// Write(), on any storage.
Commit WriteRows(const std::shared_ptr<Storage>& folder, const Input& rows, const WriteOptions& options);

/// The same for rows that depend on the table. `rows` is called for each attempt, under the table's lock if the table
/// exists.
Commit WriteRows(const std::shared_ptr<Storage>& folder, const std::function<Input()>& rows,
                 const WriteOptions& options);

using RowsForTable = std::function<InputRows(const hudi::Snapshot& table)>;
/// The same for rows that the caller reads by itself. The lock is kept until the commit.
Commit WriteLocked(const std::shared_ptr<Storage>& folder, const RowsForTable& rows, const WriteOptions& options);

InputTarget TargetOf(const hudi::Snapshot& table, const Options& options);
/// Whether a column that a row leaves out keeps its stored value.
bool IsPartial(const Options& options);

}  // namespace lakedex
