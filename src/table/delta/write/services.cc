#include "table/delta/write/services.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time_text.h"
#include "index/forget.h"
#include "table/delta/log/checkpoint.h"
#include "table/delta/log/file_split.h"
#include "table/delta/write/commit.h"
#include "table/delta/write/delta_table.h"
#include "table/delta/write/log_upkeep.h"
#include "table/delta/write/restore.h"
#include "write/files/file_services.h"
#include "write/files/stored_files.h"

namespace lakedex::delta {
namespace {

/// The data, change and vector files. As in Spark, a hidden folder is not the table's, unless it is a partition.
std::vector<DirectoryEntry> ListDataFiles(const Storage& folder) {
  const auto is_visible = [](std::string_view name) { return !name.starts_with('_') && !name.starts_with('.'); };
  std::vector<DirectoryEntry> files = ListStoredFiles(folder, [&](const std::string& name) {
    return is_visible(name) || name == "_change_data" || name.find('=') != std::string::npos;
  });
  std::erase_if(files, [&](const DirectoryEntry& file) {
    const std::string_view name = NameOf(file.name);
    return !is_visible(name) || !(name.ends_with(".parquet") || name.starts_with("deletion_vector_"));
  });
  return files;
}

/// Those of `stored` that are older than `since`, and that no version since then needs.
std::vector<std::string> NeedlessFiles(const TableVersion& log, const std::vector<DirectoryEntry>& stored,
                                       int64_t since) {
  std::unordered_set<std::string> needed;
  std::unordered_set<std::string> needed_names;  // An absolute path may spell the table's own folder in another way.
  const auto need = [&](const std::string& uri, const DeletionVector& vector) {
    for (const std::string& location : {ResolveUri(log.table(), uri), LocationOf(log.table(), vector)})
      location.starts_with(log.table() + "/") ? needed.insert(location) : needed_names.emplace(NameOf(location));
  };
  for (const FileAction* file : log.Files()) need(file->path, file->vector);
  for (const ColumnPtr tombstones = log.Tombstones(since); const ArrayPtr& chunk : tombstones->chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      const Json remove = JsonAt(*chunk, row);
      need(remove.at("path"), ParseVector(Member(remove, "deletionVector")));
    }
  }
  std::vector<std::string> needless;
  for (const DirectoryEntry& file : stored) {
    if (*MillisOf(file.modified) <= since && !needed.contains(JoinPath(log.table(), file.name)) &&
        !needed_names.contains(std::string(NameOf(file.name))))
      needless.push_back(file.name);
  }
  return needless;
}

bool OnlyMovesRows(const Storage& folder, int64_t version) {
  return folder.Exists(CommitPath(version)) &&
         Member(ReadJsonActions(folder.Locate(CommitPath(version)), folder.options()).commit_info, "operation") ==
             "OPTIMIZE";
}

Actions DraftProperties(const WriteSnapshot& table, const Options& properties) {
  Actions draft = {.metadata = table.log().metadata(),
                   .commit_info = CommitInfo(table, "SET TBLPROPERTIES", {{"properties", Json(properties).dump()}})};
  draft.metadata["configuration"].update(Json(properties));
  draft.protocol = table.features().ProtocolToSet(properties);
  return draft;
}

class DeltaServices final : public FileServices {
 public:
  DeltaServices(std::shared_ptr<Storage> folder, Options options, Resources resources)
      : folder_(std::move(folder)), options_(std::move(options)), resources_(std::move(resources)) {
    options_[kOperationOption] = Name(Operation::kDelete);
  }

  ServiceResult Clean(bool dry_run) const override {
    const std::unique_ptr<DeltaTable> table = OpenDelta(AccessFor(dry_run));
    const WriteSnapshot& now = table->snapshot();
    const Options& properties = options_.contains(property::kFileRetention) ? options_ : now.features().properties();
    ServiceResult result = {.files = NeedlessFiles(now.log(), ListDataFiles(*folder_), RetainedSince(now, properties))};
    result.files_deleted = std::ssize(result.files);
    if (dry_run) return result;
    table->Recover();
    DeleteStoredFiles(*folder_, result.files);
    if (!result.files.empty()) indexes::ForgetDeletedFiles({now.location(), "delta", options_, nullptr, resources_});
    return result;
  }

  ServiceResult Archive(bool dry_run) const override {
    const std::unique_ptr<DeltaTable> table = OpenDelta(AccessFor(dry_run));
    if (!dry_run && table->snapshot().log().commit_count() > 0)
      WriteCheckpoint(table->snapshot(), /*keeps_tombstones=*/true);
    return {.instants = DeleteExpiredLog(table->snapshot(), dry_run)};
  }

  ServiceResult Rollback(const std::string& instant, bool dry_run) const override {
    const std::unique_ptr<DeltaTable> table = OpenDelta(AccessFor(dry_run));
    const int64_t newest = table->snapshot().log().number();
    if (instant.empty()) return {};  // A write that died has left no more than files, which cleaning deletes.
    const int64_t version = ParseInteger(instant).value_or(0);
    int64_t last_write = newest;
    while (last_write > version && version > 0 && OnlyMovesRows(*folder_, last_write)) --last_write;
    if (version != last_write || version == 0)
      Reject(
          "cannot roll back {}: only the newest write can be, and not the table's first. The newest version is {}. "
          "Restore an earlier one.",
          instant, newest);
    table->StopYielding();
    return Tidied(*table, RestoreVersion(*table, std::to_string(version - 1), dry_run));
  }

  ServiceResult Restore(const std::string& instant, bool dry_run) const override {
    const std::unique_ptr<DeltaTable> table = OpenDelta(AccessFor(dry_run));
    return Tidied(*table, RestoreVersion(*table, instant, dry_run));
  }

  Options SetProperties(const Options& properties) const override {
    Options own;
    Options others;
    for (const auto& entry : properties) (entry.first.starts_with("delta.") ? own : others).insert(entry);
    if (own.empty()) return others;
    const std::unique_ptr<DeltaTable> table = OpenDelta(Access::kChange);
    while (const CommitOutcome lost = table->PublishAlone(DraftProperties(table->snapshot(), own))) table->Yield(*lost);
    return others;
  }

 private:
  std::unique_ptr<DeltaTable> OpenDelta(Access access) const {
    auto table = std::make_unique<DeltaTable>(folder_, ParseOptions({.options = options_}, resources_));
    access == Access::kRead ? table->LookAsReader() : access == Access::kDryRun ? table->Look() : table->Lock();
    return table;
  }

  std::unique_ptr<FileTable> Open(Access access) const override { return OpenDelta(access); }

  Options PropertiesOf(const FileTable& table) const override {
    return static_cast<const DeltaTable&>(table).snapshot().features().properties();
  }

  RowOrder OwnOrder(const FileTable& table) const override {
    const TableVersion& log = static_cast<const DeltaTable&>(table).snapshot().log();
    std::vector<std::string> columns = ClusteringColumnsOf(log);
    for (std::string& column : columns) column = log.schema().LogicalName(column);
    return {columns, /*is_zorder=*/true};
  }

  /// The files are listed before a commit that states the metadata again. Every engine's transaction loses to such a
  /// commit, so none of those files is one that another writer will yet commit.
  void ForgetVersions(FileTable& any, bool dry_run, Erasure& erasure) const override {
    auto& table = static_cast<DeltaTable&>(any);
    folder_->ForgetListings("");
    const std::vector<DirectoryEntry> stored = ListDataFiles(*folder_);
    if (!dry_run) {
      const WriteSnapshot& before = table.snapshot();
      if (const auto lost =
              table.PublishAlone({.metadata = before.log().metadata(), .commit_info = CommitInfo(before, "PURGE")}))
        Fail(ErrorKind::kConflict, "{} meanwhile.", lost->cause);
      WriteCheckpoint(table.snapshot(), /*keeps_tombstones=*/false);
      erasure.oldest_readable = table.snapshot().version();
    }
    const std::vector<std::string> needless = NeedlessFiles(table.snapshot().log(), stored, INT64_MAX);
    erasure.commits_lost = EraseEarlierLog(table.snapshot(), dry_run);
    erasure.files_deleted += std::ssize(needless);
    if (!dry_run) DeleteStoredFiles(*folder_, needless);
  }

  std::shared_ptr<Storage> folder_;
  Options options_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<TableServices> OpenServices(std::shared_ptr<Storage> folder, const Options& options,
                                            const Resources& resources) {
  return std::make_unique<DeltaServices>(std::move(folder), options, resources);
}

}  // namespace lakedex::delta
