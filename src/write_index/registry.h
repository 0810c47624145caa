#pragma once

#include <functional>
#include <memory>
#include <string>

#include "lakedex/write_index.h"

namespace lakedex {

namespace hudi {
class Snapshot;
}

/// Our own indexes see more of the table than a TableView shows.
using IndexMaker = std::function<std::unique_ptr<WriteIndex>(const hudi::Snapshot& table, const Options& options)>;

/// Throws, listing the known names, if there is no such index.
IndexMaker FindWriteIndex(const std::string& name);

}  // namespace lakedex
