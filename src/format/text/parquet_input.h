#pragma once

#include <string>
#include <vector>

#include "format/text/input_rows.h"

namespace lakedex {

/// The rows of all the files, in order. Where their types differ, they take the table's.
InputRows ReadParquetFiles(const std::vector<std::string>& paths, const InputTarget& target);

}  // namespace lakedex
