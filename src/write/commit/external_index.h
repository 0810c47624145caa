#pragma once

#include <memory>
#include <span>
#include <string>

#include "lakedex/write_index.h"
#include "source/hudi/snapshot.h"
#include "write/commit/key_changes.h"

/// A write index such as HBase's keeps its entries outside the table, and must be told when a service moves keys.
namespace lakedex {

bool IsExternal(std::string_view name, const WriteIndexTraits& traits);

/// Null if the table's index is not of that kind. `options` are those of an IndexChoice.
std::unique_ptr<WriteIndex> OpenExternalIndex(const hudi::Snapshot& table, const Options& options);

/// Tells the index that `instant` put the keys of each slice there. It holds one slice's keys at a time.
void PutKeys(WriteIndex& index, const hudi::Snapshot& table, std::span<const FileSlice> slices,
             const std::string& instant);

/// Tells the index of a commit's keys, in as many calls as memory needs.
void UpdateIndex(WriteIndex& index, const TableSite& site, const std::string& instant, KeyChanges keys);

}  // namespace lakedex
