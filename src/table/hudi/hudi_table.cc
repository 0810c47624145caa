#include "table/hudi/hudi_table.h"

#include <algorithm>

#include "base/text.h"
#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "storage/open/open.h"
#include "table/hudi/commit/transaction.h"
#include "table/hudi/indexes/fresh_buckets.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/metadata_writer/build.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/services/alter.h"
#include "table/hudi/services/archive.h"
#include "table/hudi/services/clean.h"
#include "table/hudi/services/cluster.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/services/keep_inventory.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/snapshot/snapshot.h"
#include "table/hudi/timeline/timeline.h"
#include "table/hudi/write/checkpoints.h"
#include "table/hudi/write/storable_types.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/settings.h"

namespace lakedex::hudi {
namespace {

/// A pending clustering would replace a group with the rows that it had when it was planned, or resize its buckets.
void CheckNotBeingClustered(const Snapshot& table, const WriteIntent& intent) {
  for (const auto& [partition, file_id] : GroupsAwaitingClustering(table.timeline())) {
    const auto is_it = [&](const auto& group) {
      return group.partition == partition && (group.file_id == file_id || intent.index.assigns_groups);
    };
    if (std::ranges::none_of(intent.groups, is_it) && std::ranges::none_of(intent.replaced, is_it)) continue;
    Fail(ErrorKind::kConflict,
         "cannot write to {}: a pending clustering has the file group '{}'. Run it with `lakedex cluster`, or cancel "
         "it with `lakedex rollback`.",
         table.location(), JoinPath(partition, file_id));
  }
}

class HudiTable final : public LockedTable {
 public:
  using LockedTable::LockedTable;

  void Lock() override {
    LockAsFound();
    FitIndex();
  }

  void Compact(const std::vector<FileSlice>& slices) override { CompactGroups(*this, slices); }

  std::unique_ptr<TableTransaction> NewTransaction(const WriteIntent& write) override {
    const WriteSnapshot& table = snapshot();
    CheckNotBeingClustered(table, write);
    CommitIntent intent = {.action = CommitAction(table.config()),
                           .commit = {.operation = Upper(Name(settings().operation)),
                                      .schema = write.schema.text,
                                      .extra = CheckpointsToWrite(table.timeline(), settings().txn)},
                           .scope = write.scope,
                           .may_unlock = write.may_unlock};
    for (const auto& [name, value] : settings().commit_metadata) intent.commit.extra[name] = value;
    if (write.tracks_keys) intent.commit.extra[kKeysEntry] = KeysEntryFor(write.has_distinct_keys, write.index.global);
    if (write.changes_ledger) intent.commit.extra["lakedex.ledger"] = "1";
    if (ReplacesGroups(settings().operation)) {
      intent.action = action::kReplaceCommit;
      intent.plan = OverwritePlanFile();
      intent.buckets = FreshBuckets::For(table, write.index, write.replaced);
    }
    Store();
    has_begun_ = true;
    return hudi::NewTransaction(*this, std::move(intent));
  }

  Commit Alter(const AlterPlanner& plan) override { return AlterSchema(*this, plan); }

  void Withdraw() override {
    if (!has_begun_) return;
    stored().Withdraw(snapshot().storage());
    Refresh();
    Recover();
    if (snapshot().timeline().commits().empty()) metadata::KeepOnly(snapshot(), {});  // It would name the index.
  }

  /// What a rival keeps it from doing, the next write does.
  void RunUpkeep() override {
    StopYielding();
    Refresh();
    for (const auto service : {CompactIfDue, ClusterIfDue}) service(*this);
    KeepInventory(snapshot());
    CleanIfDue(*this);
    PruneLedger(snapshot(), /*is_thorough=*/false);
    ArchiveIfDue(*this);
  }

 private:
  bool has_begun_ = false;
};

/// Absent if the folder holds a table after all, which another writer may be creating just now.
std::optional<TableConfig> NewConfig(const Storage& folder, const Options& options) {
  try {
    return ConfigForNewTable(folder, options);
  } catch (const Error&) {
    folder.ForgetListings("");
    if (!TableConfig::Load(folder)) throw;
    return std::nullopt;
  }
}

}  // namespace

std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder, const WriteOptions& options,
                                           const Resources& resources) {
  const Settings settings(WithPlainNames(options), resources);
  if (TableConfig::IsStored(*folder)) return std::make_unique<HudiTable>(folder, settings, std::nullopt);
  // A new table asks much of its folder before it takes the lock, and one listing answers it all.
  const auto listed = folder->is_remote() ? OpenStorageForOneRead(folder->Locate(""), folder->options()) : folder;
  auto table = std::make_unique<HudiTable>(listed, settings, NewConfig(*listed, settings.options));
  if (table->is_new()) table->Look();
  if (table->is_new() && settings.operation == Operation::kDelete) FailNoTable(*folder);
  return table;
}

std::unique_ptr<LockedTable> OpenForService(std::shared_ptr<Storage> folder, Options options,
                                            const Resources& resources, bool dry_run) {
  if (!folder->Exists("")) FailNoTable(*folder);  // Taking the lock would make it.
  options.erase(kOperationOption);
  Settings settings({.options = std::move(options)}, resources);
  settings.services.dry_run = dry_run;
  auto table = std::make_unique<HudiTable>(std::move(folder), settings, std::nullopt);
  dry_run ? table->Look() : table->LockAsFound();
  return table;
}

std::unique_ptr<LockedTable> OpenRecovered(std::shared_ptr<Storage> folder, Options options, const Resources& resources,
                                           bool dry_run) {
  auto table = OpenForService(std::move(folder), std::move(options), resources, dry_run);
  if (!dry_run) table->Recover();
  return table;
}

}  // namespace lakedex::hudi
