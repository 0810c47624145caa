#include "table/hudi/write/write_snapshot.h"

#include <algorithm>
#include <ranges>

#include "base/bytes.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/time_text.h"
#include "source/merge_rules.h"
#include "storage/listed_folder.h"
#include "storage/prefetch.h"
#include "table/hudi/files/small_files.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/log/block.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/metadata/record_index.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/stored_options.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/snapshot/folded_logs.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/key_scope.h"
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
  const bool has_secondary_index =
      std::ranges::count(metadata_settings().indexes, IndexKind::kSecondary, &IndexDefinition::kind) > 0;
  const std::scoped_lock lock(parts_mutex_);
  if (shape_) return *shape_;
  const TableConfig merging = WithUnrecorded(config(), settings_->options);
  return shape_.emplace(TableShape{
      .schema = schema(),
      .key = config().key_fields(),
      .partition = config().partition_fields(),
      .precombine = merging.precombine_fields(),
      .key_column = config().has_meta_fields() ? kMetaColumns[kKeyColumn] : "",
      .logs_changes = config().is_merge_on_read(),
      .may_widen = ColumnsThatMayWiden(*this, *settings_),
      .delete_markers = merging.delete_markers(),
      .in_folders = DroppedColumns(config()),
      .gaps = merging.gap_rule(),
      .needs_stored_rows = has_secondary_index || merging.gap_rule().is_on(),
      .doubts_key_scope =
          TextOption(settings_->options, option::kKeyScope) == kUnknownKeyScope && settings_->index == "simple"});
}

/// As Hudi does, this goes by a file of the latest commit that wrote rows.
bool WriteSnapshot::HasOperationColumn() const {
  const std::scoped_lock lock(parts_mutex_);
  if (has_operation_column_ || config().is_ours()) return has_operation_column_.value_or(false);
  for (const Instant& commit : std::views::reverse(timeline().commits())) {
    for (const FileChange& stat : timeline().ReadCommit(commit).stats) {
      if (stat.rows == 0 || !storage().Exists(stat.path)) continue;
      if (!NameOf(stat.path).starts_with('.'))
        return has_operation_column_.emplace(pq::File(storage(), stat.path).layout()->FindLeaf(kOperationColumn) >= 0);
      for (const LogBlock& block : ReadLogFile(storage(), stat.path, [](int64_t /*offset*/) { return false; })) {
        if (block.type == BlockType::kDelete || block.type == BlockType::kCommand) continue;
        return has_operation_column_.emplace(
            block.Header(HeaderKey::kSchema).find(fmt::format("\"{}\"", kOperationColumn)) != std::string_view::npos);
      }
    }
  }
  return has_operation_column_.emplace(false);
}

SchemaPtr WriteSnapshot::StoredSchema(const arrow::Schema& schema) const {
  arrow::FieldVector fields = WithMetaColumns(schema)->fields();
  for (const std::string& name : DroppedColumns(config()))
    std::erase_if(fields, [&](const FieldPtr& field) { return field->name() == name; });
  if (!schema.GetFieldByName(kOperationColumn) && HasOperationColumn())
    fields.insert(fields.begin() + kMetaColumnCount, arrow::field(kOperationColumn, arrow::utf8()));
  return arrow::schema(std::move(fields));
}

void WriteSnapshot::CheckKeyMayRepeat(std::string_view key, const std::string& partition,
                                      const std::string& other) const {
  const std::scoped_lock lock(scope_mutex_);
  if (!shown_key_scope_) {
    shown_key_scope_ = KeyScopeShown(*this).value_or(kUnknownKeyScope);
    if (shown_key_scope_ != kUnknownKeyScope) StoreKeyScope(storage(), *shown_key_scope_);
  }
  if (shown_key_scope_ == "partition") return;
  if (shown_key_scope_ == "table")
    throw PlanAgain(fmt::format("the files of {} show a global index, which the next write will use", location()));
  Reject(
      "cannot write to {0}: the key '{1}' would be in both '{2}' and '{3}', and the table does not show whether its "
      "owner's index allows that. Set {4}=partition if it does, as Spark's default index does, or {4}=table if it is a "
      "global index, which moves the row. The table remembers the answer.",
      location(), key, partition, other, option::kKeyScope);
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
