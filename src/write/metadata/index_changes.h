#pragma once

#include <string>
#include <vector>

#include "source/hudi/metadata/metadata_table.h"
#include "write/commit/key_changes.h"
#include "write/metadata/wishes.h"

namespace lakedex::metadata {

/// Writes a log for each shard of the record index that a commit changes. Besides `changes`, those are the keys of
/// the file groups that it replaces, and of the files that replace them.
std::vector<hudi::WriteStat> WriteIndexChanges(const hudi::MetadataTable& table, const Wishes& wishes,
                                               const std::string& instant, const hudi::CommitMetadata& commit,
                                               KeyChanges changes);

}  // namespace lakedex::metadata
