#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lakedex/options.h"
#include "lakedex/write_index.h"

namespace lakedex {

/// The option by which a scan does without the write index.
inline constexpr const char* kUseWriteIndex = "lakedex.scan.use_indexes";

void AddWriteIndex(const std::string& name, WriteIndexFactory factory);

std::vector<std::string> KnownWriteIndexes();

/// Throws, listing the known names, if there is no such index.
WriteIndexFactory FindWriteIndex(const std::string& name);

std::unique_ptr<WriteIndex> OpenWriteIndex(const std::string& name, const TableView& table, const Options& options);

/// Whether the index keeps its entries outside the table, as HBase's does, and so must be told when keys move.
inline bool IsExternal(const WriteIndexTraits& traits) {
  return !traits.implicit_with_storage && !traits.kept_by_commit;
}

}  // namespace lakedex
