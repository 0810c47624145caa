#pragma once

#include "write/commit/locked_table.h"
#include "write/metadata/wishes.h"

namespace lakedex {

/// Takes the metadata table away while a service changes the table's past, which it cannot follow. If the service
/// dies, the table is sound without one, and the next write builds the record index that it uses.
class MetadataRebuild {
 public:
  /// Drops it. `options` are those of an IndexChoice.
  MetadataRebuild(LockedTable& table, const Options& options);
  /// Builds it from the table as it is now, if there was one.
  void Finish();

 private:
  LockedTable& table_;
  metadata::Wishes wishes_;
};

}  // namespace lakedex
