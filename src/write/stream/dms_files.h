#pragma once

#include "lakedex/input.h"
#include "write/stream/table_writer.h"

namespace lakedex {

/// Writes files of AWS Database Migration Service, each in a commit of its own. One without the column `Op` is a full
/// load.
Commit WriteDmsFiles(const InputFiles& files, const TableWriter& writer);

}  // namespace lakedex
