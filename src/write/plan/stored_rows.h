#pragma once

#include <cstdint>
#include <vector>

#include "lakedex/write_index.h"
#include "source/hudi/snapshot.h"
#include "write/prepare/batch.h"

namespace lakedex {

/// What a file slice holds under the key of one row of the batch.
struct StoredRow {
  int64_t row = 0;        ///< Of the batch.
  int64_t position = -1;  ///< In the base file, if it is there.
  bool is_live = true;    ///< False if a log has deleted it.
  bool yields = true;     ///< Whether readers would get the batch's row if it were written over this one.
};

/// Those in the base file come first, by position. A key that the slice lacks has no entry; a doubled one has two.
std::vector<StoredRow> FindStoredRows(const hudi::Snapshot& table, const FileSlice& slice, const Batch& batch,
                                      const GroupRows& located);

/// Whether a log of the slice may have deleted a row. If none has, a logged row wins or loses by its ordering alone.
bool MayHaveLoggedDeletes(const hudi::Snapshot& table, const FileSlice& slice);

}  // namespace lakedex
