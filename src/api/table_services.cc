#include "api/guarded.h"
#include "api/hudi_table.h"
#include "base/text.h"
#include "lakedex/table.h"
#include "write/check/check.h"
#include "write/services/archive.h"
#include "write/services/clean.h"
#include "write/services/cluster.h"
#include "write/services/cluster_plan.h"
#include "write/services/compact.h"
#include "write/services/savepoint.h"
#include "write/services/service.h"
#include "write/services/undo.h"

namespace lakedex {
namespace {

using Body = std::function<ServiceResult(LockedTable&, const WriteSettings&)>;

/// For a service that decides by itself when to roll back the writes that died.
ServiceResult RunAsFound(const Table& table, const Options& options, bool dry_run, const Body& body) {
  ServiceResult result;
  Guarded(options, [&] {
    RunService(HudiFolder(table), options, dry_run,
               [&](LockedTable& locked, const WriteSettings& settings) { result = body(locked, settings); });
  });
  return result;
}

ServiceResult RunRecovered(const Table& table, const Options& options, bool dry_run, const Body& body) {
  return RunAsFound(table, options, dry_run, [&](LockedTable& locked, const WriteSettings& settings) {
    if (!dry_run) locked.Recover();
    return body(locked, settings);
  });
}

}  // namespace

ServiceResult Table::Clean(bool dry_run) const { return RunRecovered(*this, options_, dry_run, lakedex::Clean); }
ServiceResult Table::Archive(bool dry_run) const { return RunRecovered(*this, options_, dry_run, lakedex::Archive); }
ServiceResult Table::Compact(bool dry_run) const { return RunRecovered(*this, options_, dry_run, lakedex::Compact); }

ServiceResult Table::Cluster(const ClusterOptions& options) const {
  Options all = options_;
  if (!options.sort_by.empty()) all[kSortColumnsOption] = lakedex::Join(options.sort_by, ",");
  if (options.zorder) all[kLayoutOption] = "ZORDER";
  return RunRecovered(*this, all, options.dry_run, lakedex::Cluster);
}

ServiceResult Table::Rollback(const std::string& instant, bool dry_run) const {
  return RunAsFound(*this, options_, dry_run, [&](LockedTable& table, const WriteSettings& settings) {
    return RollBackInstant(table, settings, instant);
  });
}

ServiceResult Table::Restore(const std::string& instant, bool dry_run) const {
  return RunAsFound(*this, options_, dry_run, [&](LockedTable& table, const WriteSettings& settings) {
    return lakedex::Restore(table, settings, instant);
  });
}

ServiceResult Table::CreateSavepoint(const std::string& instant, const std::string& comment, bool dry_run) const {
  return RunRecovered(*this, options_, dry_run, [&](LockedTable& table, const WriteSettings& /*settings*/) {
    return lakedex::CreateSavepoint(table, instant, comment, dry_run);
  });
}

ServiceResult Table::DeleteSavepoint(const std::string& instant, bool dry_run) const {
  return RunRecovered(*this, options_, dry_run, [&](LockedTable& table, const WriteSettings& /*settings*/) {
    return lakedex::DeleteSavepoint(table, instant, dry_run);
  });
}

std::vector<Savepoint> Table::Savepoints() const {
  return GuardedRead(options_, [&] { return ListSavepoints(*hudi::Snapshot::Open(HudiFolder(*this))); });
}

CheckReport Table::Check(bool repair) const {
  return Guarded(options_, [&] { return CheckTable(HudiFolder(*this), options_, repair); });
}

}  // namespace lakedex
