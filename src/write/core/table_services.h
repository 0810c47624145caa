#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lakedex/check.h"
#include "lakedex/commit.h"
#include "lakedex/description.h"
#include "lakedex/file_group.h"
#include "lakedex/options.h"

namespace lakedex {

/// The upkeep of one table, as lakedex/table.h describes it. Each call opens the table anew, and takes its lock if it
/// changes anything. A format refuses those that it has no use for.
class TableServices {
 public:
  virtual ~TableServices() = default;

  /// All but the version, the schema and the secondary indexes.
  virtual Description Describe() const = 0;
  virtual std::vector<FileGroup> Files() const = 0;
  virtual ServiceResult Clean(bool dry_run) const = 0;
  virtual ServiceResult Archive(bool dry_run) const = 0;
  virtual ServiceResult Compact(bool dry_run) const = 0;
  virtual ServiceResult Cluster(const ClusterOptions& options) const = 0;
  virtual ServiceResult Rollback(const std::string& instant, bool dry_run) const = 0;
  virtual ServiceResult Restore(const std::string& instant, bool dry_run) const = 0;
  virtual CheckReport Check() const = 0;
  virtual CheckReport Repair(bool mends_rows) const = 0;
  /// Stores those of the properties that are the format's own in the table, and gives the rest.
  virtual Options SetProperties(const Options& properties) const { return properties; }

  /// Throws if ErasePast() would fail.
  virtual void CheckCanErase(bool dry_run) const = 0;
  /// Removes all that the newest version does not need, after the commit `deleted_at`, if there was one. It calls
  /// `verify` before it lets go of the lock.
  virtual Erasure ErasePast(const std::string& deleted_at, bool dry_run, const std::function<void()>& verify) const = 0;
};

}  // namespace lakedex
