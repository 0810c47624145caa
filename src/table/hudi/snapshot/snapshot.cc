#include "table/hudi/snapshot/snapshot.h"

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "format/avro/arrow_types.h"
#include "storage/prefetch.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/files/small_files.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/timeline/archived_timeline.h"
#include "table/hudi/timeline/readable.h"

namespace lakedex::hudi {
namespace {

/// Spark archives all but about this many commits, so no reader can check a listing against more.
constexpr size_t kCheckedCommits = 30;

}  // namespace

void FailNoTable(const Storage& folder) {
  if (!folder.Exists(""))
    Fail(ErrorKind::kNotFound, "there is no table at {}: the folder does not exist", folder.Locate(""));
  Fail(ErrorKind::kNotFound,
       "{} is not a Hudi table: it has no .hoodie/hoodie.properties. Give the table's top folder.", folder.Locate(""));
}

TableConfig ReadableConfig(const Storage& folder) {
  std::optional<TableConfig> config = TableConfig::Load(folder);
  if (!config) FailNoTable(folder);
  config->CheckReadable(folder);
  return *std::move(config);
}

std::shared_ptr<const Snapshot> Snapshot::Open(std::shared_ptr<Storage> table, const std::optional<Version>& as_of) {
  return RestartIfOvertaken([&] {
    const auto fetched = PrefetchFiles(*table, SmallFilesOfTable(*table, /*is_for_writer=*/false));
    return std::make_shared<const Snapshot>(table, ReadableConfig(*table), as_of);
  });
}

Snapshot::Snapshot(std::shared_ptr<Storage> table, TableConfig config, const std::optional<Version>& as_of,
                   Resources resources)
    : storage_(std::move(table)),
      resources_(std::move(resources)),
      config_(std::move(config)),
      timeline_(storage_, config_, resources_.now),
      as_of_(as_of ? timeline_.InstantOf(*as_of) : "") {
  if (const std::string savepoint = RestoringTo(timeline_);
      !savepoint.empty() && (as_of_.empty() || as_of_ > savepoint))
    as_of_ = savepoint;
  if (!as_of_.empty()) CheckReadableAsOf(timeline_, as_of_, storage_->Locate(""));
  for (const std::string_view path : {Inventory::kRecentPath, Inventory::kOldestPath}) {
    if (!inventory_) inventory_ = Inventory::Load(*storage_, path, timeline_);
    if (inventory_ && !IsVisible(inventory_->through())) inventory_.reset();
  }
  ReadCommits();
}

/// Newest first. Each costs a request on an object store, so there they are fewer.
std::vector<const Instant*> Snapshot::CommitsToCheck() const {
  const size_t most = storage_->is_remote() ? Inventory::kRecentCommits : kCheckedCommits;
  std::vector<const Instant*> commits;
  for (const Instant& commit : std::views::reverse(timeline_.commits())) {
    if (inventory_ ? commit.time <= inventory_->through() : commits.size() == most && as_of_.empty()) break;
    if (IsVisible(commit.time)) commits.push_back(&commit);
  }
  return commits;
}

void Snapshot::ExpectWholeHistory() {
  const Inventory history = Inventory::OfHistory(*storage_, config_, timeline_, version());
  for (const std::string& partition : history.Partitions())
    std::ranges::move(history.FilesOf(partition), std::back_inserter(written_[partition]));
}

void Snapshot::ReadCommits() {
  const std::vector<const Instant*> checked = CommitsToCheck();
  knows_every_file_ = inventory_ || (storage_->is_remote() && checked.size() == timeline_.commits().size() &&
                                     ArchivedTimeline(*storage_, config_).files().empty());
  std::vector<std::string> paths;
  for (const Instant& commit : storage_->is_remote() ? std::span(timeline_.commits()) : std::span<const Instant>()) {
    if (commit.action == action::kReplaceCommit || std::ranges::count(checked, &commit) > 0)
      paths.push_back(commit.paths.back());
  }
  const auto fetched = PrefetchFiles(*storage_, paths);
  std::string of_service;
  for (const Instant& commit : std::views::reverse(timeline_.commits())) {
    if (!IsVisible(commit.time)) continue;
    const bool is_checked = !checked.empty() && commit.time >= checked.back()->time;
    if (!is_checked && !avro_schema_.empty() && commit.action != action::kReplaceCommit) continue;
    CommitMetadata metadata = timeline_.ReadCommit(commit);
    // A service repeats the schema that it found, which a write that began before it may have changed since.
    const bool is_service =
        metadata.operation == "COMPACT" || metadata.operation == "CLUSTER" || metadata.operation == "LOG_COMPACT";
    std::string& schema = is_service ? of_service : avro_schema_;
    if (schema.empty() && metadata.schema.starts_with('{')) schema = std::move(metadata.schema);
    for (const auto& [partition, ids] : metadata.replaced) {
      for (const std::string& id : ids) replaced_[{partition, id}] = commit.time;
    }
    for (FileChange& stat : metadata.stats) {
      if (is_checked) written_[stat.partition].push_back(std::move(stat));
    }
  }
  if (avro_schema_.empty()) avro_schema_ = of_service.empty() ? config_.Get(property::kCreateSchema) : of_service;
  if (config_.IsOn(property::kDropsPartitionColumns))
    avro_schema_ = Reading(location(), [&] { return WithStringColumns(avro_schema_, config_.partition_fields()); });
  schema_history_ = SchemaHistory::Load(*storage_, timeline_);
}

SchemaPtr Snapshot::schema() const {
  const std::scoped_lock lock(mutex_);
  if (schema_ || avro_schema_.empty()) return schema_;
  return schema_ = Reading(location(), [&] { return ArrowSchemaOf(avro_schema_); });
}

std::vector<std::string> Snapshot::VectorColumns() const {
  return Reading(location(), [&] { return VectorColumnsOf(avro_schema_); });
}

const Instant* Snapshot::last_commit() const {
  const auto commits = std::views::reverse(timeline_.commits());
  const auto last = std::ranges::find_if(commits, [&](const Instant& commit) { return IsVisible(commit.time); });
  return last == commits.end() ? nullptr : &*last;
}

bool Snapshot::IsVisible(std::string_view instant) const {
  return (as_of_.empty() || instant <= as_of_) && timeline_.IsCommitted(instant);
}

std::vector<std::string> Snapshot::Partitions() const {
  const std::vector<std::string> listed = ListPartitions(*storage_);
  std::set<std::string> partitions(listed.begin(), listed.end());
  // A partition that has lost its marker, or all of its files, is still one.
  for (const auto& [partition, stats] : written_) partitions.insert(partition);
  if (inventory_) std::ranges::move(inventory_->Partitions(), std::inserter(partitions, partitions.end()));
  return {partitions.begin(), partitions.end()};
}

const std::vector<FileGroup>& Snapshot::StoredGroups(const std::string& partition) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = groups_.find(partition); found != groups_.end()) return found->second;
  }
  auto groups =
      ListFileGroups(*storage_, timeline_, partition, [&](const std::string& instant) { return IsVisible(instant); });
  if (!groups.empty() && avro_schema_.empty()) {
    Fail(ErrorKind::kCorrupt, "{} has data files, but none of its commits gives a schema. Restore {} from a copy.",
         location(), config_.timeline_folder());
  }
  CheckComplete(partition, groups);
  const std::scoped_lock lock(mutex_);
  return groups_.emplace(partition, std::move(groups)).first->second;
}

void Snapshot::CheckComplete(const std::string& partition, const std::vector<FileGroup>& groups) const {
  std::vector<FileChange> expected = inventory_ ? inventory_->FilesOf(partition) : std::vector<FileChange>();
  if (written_.contains(partition)) std::ranges::copy(written_.at(partition), std::back_inserter(expected));
  for (const FileChange& stat : expected) {
    const std::optional<FileName> name = ParseFileName(NameOf(stat.path));
    if (!name || replaced_.contains({partition, name->file_id})) continue;
    if (IsPresentOrSuperseded(groups, name->file_id, name->instant, stat)) continue;
    CheckNotOvertaken([&](const std::string& path) { return ParentOf(path) == partition; });
    if (storage_->is_remote()) {  // One listing gave the files and the timeline, and it need not have been atomic.
      storage_->ForgetListings("");
      if (storage_->Stat(stat.path).value_or(DirectoryEntry{.size_bytes = -1}).size_bytes >= stat.size_bytes)
        throw Overtaken(location());
    }
    if (!as_of_.empty() && timeline_.LastCompleted(action::kClean) != nullptr) {
      Fail(ErrorKind::kNotFound,
           "cannot read {} as of {}: its file {} has been cleaned or lost, and the oldest readable commit is {}",
           location(), as_of_, stat.path, OldestReadable(Timeline(storage_, config_)));
    }
    Fail(ErrorKind::kCorrupt, "{} is missing or cut short, though commit {} wrote it. Restore it from a copy.",
         storage_->Locate(stat.path), name->instant);
  }
}

void Snapshot::CheckNotOvertaken(const std::function<bool(const std::string& path)>& was_missed) const {
  const Instant* last = last_commit();
  if (last == nullptr || !timeline_.HasChanged()) return;
  const Timeline now(storage_, config_);
  // It was undone; or archived, and with it perhaps a later clean.
  if (now.FindCommit(last->time) == nullptr) throw Overtaken(location());
  for (const Instant& instant : now.instants()) {
    if (instant.action != action::kClean || timeline_.Find(instant.time) != nullptr) continue;
    const Json plan = now.ReadPlan(instant);  // Archiving deletes that first.
    if (plan.is_null() || std::ranges::any_of(FilesToClean(plan), was_missed)) throw Overtaken(location());
  }
}

/// Whether this version needs the file, and its partition's `groups` do not have it.
bool Snapshot::Lacks(const std::vector<FileGroup>& groups, const std::string& path) const {
  const FileName name = *ParseFileName(NameOf(path));
  if (!IsVisible(name.instant) || replaced_.contains({std::string(ParentOf(path)), name.file_id})) return false;
  return !IsPresentOrSuperseded(groups, name.file_id, name.is_log ? timeline_.CompletionOf(name.instant) : name.instant,
                                {.path = path});
}

std::vector<std::string> Snapshot::ListUnlocked(const std::function<bool(const std::string&)>& wanted) const {
  std::vector<std::string> partitions = Partitions();
  std::erase_if(partitions, std::not_fn(wanted));
  ForEachRequest(*storage_, partitions.size(), [&](size_t i) { StoredGroups(partitions[i]); });
  if (knows_every_file_ && storage_->is_remote()) return partitions;  // A second look would cost a round trip.
  CheckNotOvertaken([&](const std::string& path) {
    const std::string partition(ParentOf(path));
    if (std::ranges::binary_search(partitions, partition)) return Lacks(StoredGroups(partition), path);
    return wanted(partition) && Lacks({}, path);
  });
  return partitions;
}

std::optional<std::string> Snapshot::ReplacedAt(const FileGroup& group) const {
  const auto found = replaced_.find({group.partition, group.file_id});
  return found == replaced_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<FileSlice> Snapshot::Slices(const std::string& partition) const {
  std::vector<FileSlice> slices;
  for (const FileGroup& group : StoredGroups(partition)) {
    if (!ReplacedAt(group)) slices.push_back(group.slices.back());
  }
  return slices;
}

std::optional<FileSlice> Snapshot::FindSlice(const std::string& partition, const std::string& file_id) const {
  const std::vector<FileGroup>& groups = StoredGroups(partition);
  const auto group = std::ranges::lower_bound(groups, file_id, {}, &FileGroup::file_id);
  if (group == groups.end() || group->file_id != file_id || ReplacedAt(*group)) return std::nullopt;
  return group->slices.back();
}

std::vector<FileSlice> Snapshot::SlicesOf(const std::vector<std::string>& partitions) const {
  std::vector<std::vector<FileSlice>> slices(partitions.size());
  ForEachRequest(*storage_, partitions.size(), [&](size_t i) { slices[i] = Slices(partitions[i]); });
  return Flatten(std::move(slices));
}

bool Snapshot::IsKnownCommit(const std::string& instant) const {
  if (timeline_.FindCommit(instant) != nullptr) return true;
  if (!timeline_.IsCommitted(instant)) return false;
  const std::scoped_lock lock(mutex_);
  if (!notes_) notes_ = TimelineNotes::Load(*storage_);
  return (notes_->archived_from <= instant && instant < notes_->archived_before) ||
         timeline_.CompletionOf(instant) != instant;
}

}  // namespace lakedex::hudi
