#include "table/hudi/hudi_services.h"

#include <algorithm>

#include "base/text.h"
#include "table/hudi/check/check.h"
#include "table/hudi/hudi_table.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/services/archive.h"
#include "table/hudi/services/clean.h"
#include "table/hudi/services/cluster.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/services/erase.h"
#include "table/hudi/services/undo.h"

namespace lakedex::hudi {
namespace {

class HudiServices final : public TableServices {
 public:
  HudiServices(std::shared_ptr<Storage> folder, Options options, Resources resources)
      : folder_(std::move(folder)), options_(std::move(options)), resources_(std::move(resources)) {}

  Description Describe() const override {
    const auto table = Snapshot::Open(folder_);
    const StoredOptions stored(*table, {});
    const TableConfig config = WithUnrecorded(table->config(), options_);
    Description description = {.key = config.key_fields(),
                               .precombine = config.precombine_fields(),
                               .partition_by = config.partition_fields(),
                               .table_type = config.is_merge_on_read() ? "mor" : "cow",
                               .write_index = stored.index(),
                               .settings = stored.options()};
    description.settings.merge(Options(table->config().properties()));
    for (const char* name : {option::kIndex, property::kCreateSchema}) description.settings.erase(name);
    return description;
  }

  std::vector<FileGroup> Files() const override {
    const auto table = Snapshot::Open(folder_);
    std::vector<FileGroup> groups;
    for (const std::string& partition : table->ListUnlocked([](const std::string& /*partition*/) { return true; })) {
      std::ranges::copy_if(table->StoredGroups(partition), std::back_inserter(groups),
                           [&](const FileGroup& group) { return !table->ReplacedAt(group); });
    }
    return groups;
  }

  ServiceResult Clean(bool dry_run) const override { return hudi::Clean(*Recovered(dry_run)); }
  ServiceResult Archive(bool dry_run) const override { return hudi::Archive(*Recovered(dry_run)); }
  ServiceResult Compact(bool dry_run) const override { return hudi::Compact(*Recovered(dry_run)); }

  ServiceResult Cluster(const ClusterOptions& options) const override {
    Options all = options_;
    if (!options.sort_by.empty()) all[kSortColumnsOption] = Join(options.sort_by, ",");
    if (options.zorder) all[kLayoutOption] = "ZORDER";
    return hudi::Cluster(*OpenRecovered(folder_, all, resources_, options.dry_run));
  }

  ServiceResult Rollback(const std::string& instant, bool dry_run) const override {
    return RollBackInstant(*AsFound(dry_run), instant);
  }

  ServiceResult Restore(const std::string& instant, bool dry_run) const override {
    return hudi::Restore(*AsFound(dry_run), instant);
  }

  CheckReport Check() const override { return CheckTable(folder_, {{.options = options_}, resources_}); }
  CheckReport Repair(bool mends_rows) const override { return RepairTable(*AsFound(/*dry_run=*/false), mends_rows); }

  void CheckCanErase(bool dry_run) const override { CheckCanErasePast(*AsFound(dry_run)); }

  Erasure ErasePast(const std::string& deleted_at, bool dry_run, const std::function<void()>& verify) const override {
    const auto table = AsFound(dry_run);
    CheckCanErasePast(*table);
    if (!dry_run) table->Recover();
    Erasure erasure = hudi::ErasePast(*table, deleted_at);
    verify();
    return erasure;
  }

 private:
  /// For a service that decides by itself when to roll back the writes that died.
  std::unique_ptr<LockedTable> AsFound(bool dry_run) const {
    return OpenForService(folder_, options_, resources_, dry_run);
  }

  std::unique_ptr<LockedTable> Recovered(bool dry_run) const {
    return OpenRecovered(folder_, options_, resources_, dry_run);
  }

  std::shared_ptr<Storage> folder_;
  Options options_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<TableServices> OpenServices(std::shared_ptr<Storage> folder, const Options& options,
                                            const Resources& resources) {
  return std::make_unique<HudiServices>(std::move(folder), options, resources);
}

}  // namespace lakedex::hudi
