#include "table/hudi/write/write_snapshot.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/random.h"
#include "base/time_text.h"
#include "source/delete_mark.h"
#include "storage/listed_folder.h"
#include "storage/prefetch.h"
#include "table/hudi/files/small_files.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/log/block.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/metadata/record_index.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/snapshot/folded_logs.h"
#include "table/hudi/write/table_lock.h"
#include "table/hudi/write/table_schema.h"

namespace lakedex::hudi {

std::shared_ptr<const WriteSnapshot> WriteSnapshot::Open(const std::shared_ptr<Storage>& folder,
                                                         const std::shared_ptr<const Settings>& settings,
                                                         const std::optional<TableConfig>& config) {
  return RestartIfOvertaken([&] {
    const auto fetched = config ? nullptr : PrefetchFiles(*folder, SmallFilesOfTable(*folder, /*is_for_writer=*/true));
    return std::make_shared<const WriteSnapshot>(folder, config ? *config : ReadableConfig(*folder), settings);
  });
}

WriteSnapshot::WriteSnapshot(std::shared_ptr<Storage> folder, TableConfig config,
                             std::shared_ptr<const Settings> settings)
    : Snapshot(std::move(folder), std::move(config), std::nullopt, settings->resources),
      settings_(std::move(settings)) {}

const MetadataSettings& WriteSnapshot::metadata_settings() const {
  const std::scoped_lock lock(parts_mutex_);
  return metadata_settings_ ? *metadata_settings_ : metadata_settings_.emplace(*this, settings_->options);
}

const TableShape& WriteSnapshot::shape() const {
  const std::scoped_lock lock(parts_mutex_);
  if (shape_) return *shape_;
  return shape_.emplace(TableShape{schema(), config().key_fields(), config().partition_fields(),
                                   config().precombine_fields(),
                                   config().has_meta_fields() ? kMetaColumns[kKeyColumn] : "",
                                   config().is_merge_on_read(), ColumnsThatMayWiden(*this, *settings_)});
}

const Ledger& WriteSnapshot::ledger() const {
  constexpr double kMillisPerHour = 3'600'000;
  const std::scoped_lock lock(parts_mutex_);
  if (ledger_) return *ledger_;
  return ledger_.emplace(
      folder(), kLedgerFolder, [this](std::string_view instant) { return IsCommitted(instant); },
      static_cast<int64_t>(settings_->deletes_retained_hours * kMillisPerHour), *MillisOf(resources().now()));
}

bool WriteSnapshot::MayHaveLoggedDeletes(const FileSlice& slice) const {
  return !slice.logs.empty() &&
         (schema()->GetFieldIndex(kDeleteMark) >= 0 ||
          std::ranges::count(VisibleBlocks(*this, slice), BlockType::kDelete, &LogBlock::type) > 0);
}

uint32_t WriteSnapshot::KeyShards() const {
  if (RecordIndexName(*this) != kGlobalRecordIndex) return 1;
  return std::max<uint32_t>(RecordIndex(MetadataTable(*this)).ShardsOf("").size(), 1);
}

GroupSet WriteSnapshot::BusyGroups() const {
  GroupSet groups = GroupsAwaitingCompaction(timeline());
  groups.merge(GroupsAwaitingClustering(timeline()));
  return groups;
}

/// The folder is beside the markers, and under a heartbeat. Its name has digits, as an instant has, but too many.
std::pair<std::string, std::unique_ptr<StorageLock>> WriteSnapshot::ClaimScratch() const {
  const std::string name = fmt::format("{:020}", Load<uint64_t>(RandomBytes(sizeof(uint64_t)).data()));
  return {MarkerFolder(name), StartHeartbeat(storage(), name)};
}

}  // namespace lakedex::hudi
