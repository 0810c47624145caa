#include "api/guarded.h"
#include "lakedex/check.h"
#include "lakedex/commit.h"
#include "lakedex/options.h"
#include "lakedex/table.h"
#include "table/hudi/hudi_table.h"
#include "table/hudi/services/savepoint.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex {
namespace {

template <typename Service, typename... Arguments>
auto Serve(const Table& table, Service service, const Arguments&... arguments) {
  return Guarded(table.options(), [&] { return std::invoke(service, ServicesOf(table), arguments...); });
}

std::unique_ptr<hudi::LockedTable> OpenForSavepoint(const Table& table, bool dry_run) {
  return hudi::OpenRecovered(HudiFolder(table), table.options(), CallResources(), dry_run);
}

}  // namespace

std::vector<FileGroup> Table::Files() const {
  return GuardedRead(options_, [&] { return ServicesOf(*this)->Files(); });
}

ServiceResult Table::Clean(bool dry_run) const { return Serve(*this, &TableServices::Clean, dry_run); }
ServiceResult Table::Archive(bool dry_run) const { return Serve(*this, &TableServices::Archive, dry_run); }
ServiceResult Table::Compact(bool dry_run) const { return Serve(*this, &TableServices::Compact, dry_run); }
ServiceResult Table::Cluster(const ClusterOptions& options) const {
  return Serve(*this, &TableServices::Cluster, options);
}

ServiceResult Table::Rollback(const std::string& instant, bool dry_run) const {
  return Serve(*this, &TableServices::Rollback, instant, dry_run);
}

ServiceResult Table::Restore(const std::string& instant, bool dry_run) const {
  return Serve(*this, &TableServices::Restore, instant, dry_run);
}

ServiceResult Table::CreateSavepoint(const std::string& instant, const std::string& comment, bool dry_run) const {
  return Guarded(options_,
                 [&] { return hudi::CreateSavepoint(*OpenForSavepoint(*this, dry_run), instant, comment, dry_run); });
}

ServiceResult Table::DeleteSavepoint(const std::string& instant, bool dry_run) const {
  return Guarded(options_, [&] { return hudi::DeleteSavepoint(*OpenForSavepoint(*this, dry_run), instant, dry_run); });
}

std::vector<Savepoint> Table::Savepoints() const {
  return GuardedRead(options_, [&] { return hudi::ListSavepoints(*hudi::Snapshot::Open(HudiFolder(*this))); });
}

CheckReport Table::Check(bool repair) const {
  return repair ? Serve(*this, &TableServices::Repair, /*mends_rows=*/true) : Serve(*this, &TableServices::Check);
}

CheckReport Table::MendIndexes() const { return Serve(*this, &TableServices::Repair, /*mends_rows=*/false); }

}  // namespace lakedex
