#pragma once

#include <memory>

#include "write/core/row_order.h"
#include "write/core/table_services.h"
#include "write/files/file_table.h"

namespace lakedex {

/// The services that all FileTables share.
class FileServices : public TableServices {
 public:
  Description Describe() const override;
  std::vector<FileGroup> Files() const override;
  ServiceResult Compact(bool dry_run) const override;
  ServiceResult Cluster(const ClusterOptions& options) const override;
  CheckReport Check() const override;
  CheckReport Repair(bool mends_rows) const override;
  void CheckCanErase(bool dry_run) const override;
  Erasure ErasePast(const std::string& deleted_at, bool dry_run, const std::function<void()>& verify) const override;

 protected:
  enum class Access : uint8_t {
    kRead,    ///< It works even on a table that lakedex may not write.
    kDryRun,  ///< Without the lock.
    kChange,
  };
  static Access AccessFor(bool dry_run) { return dry_run ? Access::kDryRun : Access::kChange; }

  /// Its operation is delete. Throws if there is no table.
  virtual std::unique_ptr<FileTable> Open(Access access) const = 0;
  virtual Options PropertiesOf(const FileTable& table) const = 0;
  /// That in which the table itself asks to be clustered.
  virtual RowOrder OwnOrder(const FileTable& table) const = 0;
  /// Makes the newest version the only one, and deletes every file that it does not need.
  virtual void ForgetVersions(FileTable& table, bool dry_run, Erasure& erasure) const = 0;

  /// The upkeep after a service that may have committed.
  static ServiceResult Tidied(FileTable& table, ServiceResult result);
};

}  // namespace lakedex
