#include "api/guarded.h"
#include "index/describe.h"
#include "index/freshness.h"
#include "lakedex/check.h"
#include "lakedex/commit.h"
#include "lakedex/options.h"
#include "lakedex/table.h"
#include "query/plan.h"
#include "table/hudi/hudi_table.h"
#include "table/hudi/services/savepoint.h"
#include "table/hudi/snapshot/snapshot.h"
#include "table/version_options.h"

namespace lakedex {
namespace {

template <typename Service, typename... Arguments>
auto Serve(const Table& table, Service service, const Arguments&... arguments) {
  return Guarded(table.options(), [&] { return std::invoke(service, ServicesOf(table), arguments...); });
}

/// For those that only read, and that tell of the newest version even if the table is open at another.
std::unique_ptr<TableServices> ReadingServicesOf(const Table& table) {
  Options options = table.options();
  for (const std::string& name : VersionOptionNames(table.format())) {
    if (name != "branch") options.erase(name);
  }
  return FindWritableSource(table.format(), table.path())
      ->OpenServices(OpenStorage(table.path(), options), options, CallResources());
}

std::vector<IndexInfo> ActiveDefinitions(const IndexedTable& table) {
  std::vector<IndexInfo> all;
  const std::shared_ptr<Storage> home = IndexHome(table);
  for (const std::string& name : home ? home->ListNames("") : std::vector<std::string>()) {
    try {
      std::optional<IndexState> state = LoadIndexState(*home->Child(name));
      if (!state || state->is_dropped) continue;
      state->segments.clear();
      all.push_back(DescribeIndex(table, {}, *home->Child(name), *state));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an unusable index is not active.
    }
  }
  return all;
}

/// The new files of a service are in no index. If a refresh fails, the next write tries again and says so.
ServiceResult WithFreshIndexes(const Table& table, ServiceResult result) {
  if (result.instant)
    Guarded(table.options(), [&] { indexes::KeepFresh(Inner(table), indexes::ListNames(Inner(table))); });
  return result;
}

std::unique_ptr<hudi::LockedTable> OpenForSavepoint(const Table& table, bool dry_run) {
  return hudi::OpenRecovered(HudiFolder(table), table.options(), CallResources(), dry_run);
}

}  // namespace

Description Table::Describe(bool checks_indexes) const {
  return GuardedRead(options_, [&] {
    const IndexedTable table = Inner(*this).Opened();
    const bool is_writable = std::dynamic_pointer_cast<const WritableSource>(FindSource(format_)) != nullptr;
    Description description = is_writable ? ReadingServicesOf(*this)->Describe() : Description();
    description.version = table.snapshot->version();
    description.schema = VisibleSchema(*table.snapshot);
    description.indexes = checks_indexes ? DescribeIndexes(table) : ActiveDefinitions(table);
    std::erase_if(description.settings, [](const auto& setting) { return MayBeSecret(setting.first); });
    return description;
  });
}

std::vector<FileGroup> Table::Files() const {
  return GuardedRead(options_, [&] { return ReadingServicesOf(*this)->Files(); });
}

ServiceResult Table::Clean(bool dry_run) const { return Serve(*this, &TableServices::Clean, dry_run); }
ServiceResult Table::Archive(bool dry_run) const { return Serve(*this, &TableServices::Archive, dry_run); }
ServiceResult Table::Compact(bool dry_run) const {
  return WithFreshIndexes(*this, Serve(*this, &TableServices::Compact, dry_run));
}
ServiceResult Table::Cluster(const ClusterOptions& options) const {
  return WithFreshIndexes(*this, Serve(*this, &TableServices::Cluster, options));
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
  return repair ? Serve(*this, &TableServices::Repair, /*mends_rows=*/true)
                : Guarded(options_, [&] { return ReadingServicesOf(*this)->Check(); });
}

CheckReport Table::MendIndexes() const { return Serve(*this, &TableServices::Repair, /*mends_rows=*/false); }

}  // namespace lakedex
