#pragma once

#include <functional>
#include <memory>

#include "lakedex/commit.h"
#include "lakedex/input.h"
#include "lakedex/options.h"
#include "storage/storage.h"

namespace lakedex {

/// Write(), on any storage.
Commit WriteRows(const std::shared_ptr<Storage>& folder, const Input& rows, const WriteOptions& options);

/// The same for rows that depend on the table. `rows` is called for each attempt, under the table's lock if the table
/// exists.
Commit WriteRows(const std::shared_ptr<Storage>& folder, const std::function<Input()>& rows,
                 const WriteOptions& options);

}  // namespace lakedex
