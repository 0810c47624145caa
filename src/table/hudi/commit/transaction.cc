#include "table/hudi/commit/transaction.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "storage/prefetch.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/files/written_files.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata_writer/upkeep.h"
#include "table/hudi/write/change_log.h"
#include "table/hudi/write/table_lock.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kMarkerList = "MARKERS0";
constexpr std::string_view kMarkerType = "MARKERS.type";

/// One list, in the form of Spark's timeline server, costs two files however many the write makes.
std::string MarkerList(const TableConfig& config, std::span<const FileChange> files) {
  std::string list;
  for (const FileChange& file : files) list += MarkerOf(config, file) + "\n";
  return list;
}

class Transaction final : public TableTransaction {
 public:
  Transaction(LockedTable& locked, CommitIntent intent)
      : locked_(locked),
        table_(locked.snapshot()),
        intent_(std::move(intent)),
        instant_(intent_.instant.empty() ? table_.timeline().NextTime() : intent_.instant),
        logs_(table_.timeline(), instant_),
        // A request that has timed out, or a worker's task, may yet land. A rollback goes on record, so that such a
        // file never counts.
        can_abandon_(!table_.storage().is_remote() && table_.resources().workers == nullptr) {}

  ~Transaction() override;

  const std::string& instant() const override { return instant_; }
  FileChange NameFile(const GroupPlan& group) const override;
  CommitOutcome Begin(std::span<const FileChange> files) override;
  CommitOutcome RunTasks(int64_t bytes, const std::function<void()>& write) override;
  void LeaveToRollback() override { can_abandon_ = false; }
  CommitOutcome Commit(FileChanges changes) override;

 private:
  std::string MarkerPath(std::string_view name) const { return JoinPath(MarkerFolder(instant_), name); }
  void MarkPartitions();
  void AddChangeLogs();
  void Abandon();

  LockedTable& locked_;
  const WriteSnapshot& table_;
  CommitIntent intent_;
  std::string instant_;
  LogNamer logs_;
  std::vector<std::string> files_;
  std::vector<std::string> new_partitions_;
  std::vector<std::string> timeline_files_;
  std::unique_ptr<StorageLock> heartbeat_;
  bool can_abandon_;
  bool was_unlocked_ = false;
  bool is_locked_ = true;
};

}  // namespace

std::unique_ptr<TableTransaction> NewTransaction(LockedTable& table, CommitIntent intent) {
  const WriteSnapshot& snapshot = table.snapshot();
  // A file has the names of its instant, which for a stored plan may be older than a rename.
  if (snapshot.schema_history() && !intent.instant.empty() &&
      snapshot.schema_history()->Renames(intent.instant, snapshot.version())) {
    Fail(ErrorKind::kUnsupported,
         "cannot run the {} {} of {}: columns have been renamed or dropped since it was planned. Finish it with Spark.",
         intent.action, intent.instant, snapshot.location());
  }
  if (!intent.commit.schema.empty() && intent.commit.schema != snapshot.avro_schema())
    snapshot.metadata_settings().CheckKeepsIndexes(snapshot, *ArrowSchemaOf(intent.commit.schema));
  return std::make_unique<Transaction>(table, std::move(intent));
}

std::optional<Committed> RunAndRefresh(LockedTable& table, const std::function<std::optional<Change>()>& plan) {
  std::optional<Committed> committed = RunChange(table, plan);
  if (committed) table.Refresh();
  return committed;
}

std::string_view CommitAction(const TableConfig& config) {
  return config.is_merge_on_read() ? action::kDeltaCommit : action::kCommit;
}

void CompleteInstant(const Snapshot& table, const std::string& instant, std::string_view action,
                     std::string_view content, std::string_view after) {
  const std::string path = table.timeline().PathOf(
      instant, action, State::kCompleted, table.timeline().NextTime(std::max<std::string_view>(instant, after)));
  CheckInterrupt();
  const Uninterruptible uninterruptible;
  try {
    if (!table.storage().PutIfAbsent(path, content)) Fail(ErrorKind::kConflict, "another writer completed it");
  } catch (const Error& error) {
    Fail(ErrorKind::kCommitUnknown,
         "the {} {} of {} may or may not have landed: {}. Look at the table's history before writing again.", action,
         instant, table.location(), error.what());
  }
}

Transaction::~Transaction() {
  try {
    const Uninterruptible uninterruptible;
    if (can_abandon_ && heartbeat_) Abandon();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

FileChange Transaction::NameFile(const GroupPlan& group) const {
  const auto fresh = intent_.buckets.ids.find({group.partition, group.file_id});
  const std::string& id = fresh == intent_.buckets.ids.end() ? group.file_id : fresh->second;
  if (!group.slice && table_.ReplacedAt({group.partition, id})) {
    Fail(ErrorKind::kCorrupt, "the write index of {} names the file group '{}', which the table no longer has. {}",
         table_.location(), JoinPath(group.partition, id), kMendAdvice);
  }
  return {.partition = group.partition,
          .file_id = id,
          .path = group.to_log ? logs_.PathFor(group.partition, id, group.slice)
                               : JoinPath(group.partition, BaseFileName(id, instant_)),
          .previous_instant = group.slice ? group.slice->instant : "",
          .inserted = group.inserts + group.packed,
          .updated = group.updates,
          .deleted = group.deletes};
}

CommitOutcome Transaction::Begin(std::span<const FileChange> files) {
  Storage& storage = table_.storage();
  for (const FileChange& file : files) intent_.scope.partitions.insert(file.partition);
  if (CommitOutcome lost = CheckRunningRivals(table_, table_.timeline(), instant_, intent_.scope)) return lost;
  for (const FileChange& file : files) files_.push_back(file.path);
  const auto enter = [&](State state, const std::string& plan) {
    const std::string path = table_.timeline().PathOf(instant_, intent_.action, state);
    if (!plan.empty()) return storage.Put(timeline_files_.emplace_back(path), plan);
    if (!storage.Exists(path)) storage.WriteFile(timeline_files_.emplace_back(path), "");
  };
  Together(storage,
           {[&] { heartbeat_ = StartHeartbeat(storage, instant_); }, [&] { enter(State::kRequested, intent_.plan); }});
  Together(storage, {[&] { enter(State::kInflight, ""); },
                     [&] { storage.WriteFile(MarkerPath(kMarkerList), MarkerList(table_.config(), files)); },
                     [&] { storage.WriteFile(MarkerPath(kMarkerType), "TIMELINE_SERVER_BASED"); }});
  std::vector<std::string> intent = timeline_files_;
  intent.insert(intent.end(), {MarkerPath(kMarkerList), MarkerPath(kMarkerType)});
  storage.Sync(intent);
  MarkPartitions();
  return std::nullopt;
}

void Transaction::MarkPartitions() {
  Storage& storage = table_.storage();
  std::set<std::string> written;
  for (const std::string& path : files_) {
    if (ParseFileName(NameOf(path))) written.emplace(ParentOf(path));
  }
  const std::vector<std::string> partitions(written.begin(), written.end());
  std::vector<std::vector<std::string>> found(partitions.size());
  ForEachRequest(storage, partitions.size(), [&](size_t i) {
    if (!IsPartition(storage, partitions[i])) found[i] = {partitions[i]};
  });
  const std::vector<std::string> unmarked = Flatten(std::move(found));
  new_partitions_.insert(new_partitions_.end(), unmarked.begin(), unmarked.end());
  ParallelWait(unmarked.size(), [&](size_t i) {
    storage.PutIfAbsent(JoinPath(unmarked[i], kPartitionMarker), PartitionMarkerContent(unmarked[i], instant_));
  });
}

/// If the tasks will take a while, and writers elsewhere in the table could commit meanwhile without undoing this
/// change, it lets go of the lock for that time.
CommitOutcome Transaction::RunTasks(int64_t bytes, const std::function<void()>& write) {
  if (bytes < table_.settings().unlock_bytes || !intent_.may_unlock || locked_.has_lost_a_race() ||
      intent_.scope.is_whole_table || intent_.scope.partitions.contains("") || !table_.schema() ||
      ChangesAlwaysMeet(table_)) {
    write();
    return std::nullopt;
  }
  was_unlocked_ = true;
  is_locked_ = false;
  locked_.Unlock();
  std::exception_ptr failure;
  try {
    write();
  } catch (...) {
    failure = std::current_exception();
  }
  locked_.Relock();
  is_locked_ = true;
  // A rival's cleaner may have taken a file from under us, and a rival that gave up may have unmarked a partition.
  if (!failure) {
    MarkPartitions();
    return std::nullopt;
  }
  if (CommitOutcome lost = CheckRivalsSince(table_, instant_, intent_.scope, was_unlocked_).lost) return lost;
  std::rethrow_exception(failure);
}

/// A service that rewrites files in an upsert's name changes no row, and Spark still expects a log.
void Transaction::AddChangeLogs() {
  for (FileChange& stat : intent_.commit.stats) {
    WriteDetails details = WriteDetails::Of(stat);
    if (stat.details.empty() && intent_.commit.operation == "UPSERT" && !stat.previous_instant.empty()) {
      WriteChangeLog(table_, stat, instant_, intent_.commit.schema, {}, details);
      stat.details = details.Packed();
    }
    if (!details.change_log.empty()) files_.push_back(details.change_log);
  }
}

CommitOutcome Transaction::Commit(FileChanges changes) {
  Storage& storage = table_.storage();
  CommitMetadata& commit = intent_.commit;
  if (commit.schema.empty()) commit.schema = table_.avro_schema();
  commit.stats = std::move(changes.written);
  if (table_.config().IsOn(property::kChangeLogs)) AddChangeLogs();
  for (const FileSlice& slice : changes.replaced) commit.replaced[slice.partition].push_back(slice.file_id);
  for (auto& [partition, ring] : intent_.buckets.rings) {
    ring.instant = instant_;
    storage.Put(files_.emplace_back(ring.path()), ring.Serialize());
  }
  storage.Sync(files_);
  if (intent_.action == action::kReplaceCommit) intent_.scope.is_whole_table = true;
  const RivalCheck rivals = CheckRivalsSince(table_, instant_, intent_.scope, was_unlocked_);
  if (rivals.lost) return rivals.lost;
  can_abandon_ = false;  // From here on only a rollback, which also undoes the metadata table, is safe.
  if (const std::optional<SchemaHistory>& history = table_.schema_history()) {
    commit.extra[kLatestSchemaEntry] =
        history->Store(storage, table_.timeline(), instant_, *WithMetaColumns(*table_.schema()),
                       *WithMetaColumns(*ArrowSchemaOf(commit.schema)));
  }
  const metadata::Recorded recorded = metadata::RecordCommit(table_, instant_, commit, std::move(changes.keys));
  if (commit.extra.contains(kKeysEntry) && (recorded.has_repeated_key || !rivals.completes_after.empty()))
    commit.extra[kKeysEntry] =
        KeysEntryFor(recorded.has_repeated_key ? std::optional(false) : std::nullopt, /*in_table=*/false);
  CompleteInstant(table_, instant_, intent_.action, table_.timeline().Serialize(commit, intent_.action),
                  std::max(rivals.completes_after, recorded.completed_at));
  const auto deleting = [folder = table_.shared_storage()](const std::string& path) {
    return [=] { folder->Delete(path); };
  };
  std::vector<std::function<void()>> steps = {
      [beat = std::shared_ptr(std::move(heartbeat_))]() mutable { beat.reset(); }, deleting(MarkerPath(kMarkerList)),
      deleting(MarkerPath(kMarkerType))};
  if (!storage.is_remote()) steps.emplace_back([&] { storage.DeleteTree(MarkerFolder(instant_)); });
  locked_.Tidy(std::move(steps));
  try {
    const Uninterruptible uninterruptible;
    for (const auto& [partition, ring] : intent_.buckets.rings) storage.PutIfAbsent(ring.commit_marker_path(), "");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and archiving does it later.
  }
  return std::nullopt;
}

void Transaction::Abandon() {
  Storage& storage = table_.storage();
  for (const std::string& path : files_) {
    storage.Delete(path);
    const std::optional<FileName> name =
        table_.config().IsOn(property::kChangeLogs) ? ParseFileName(NameOf(path)) : std::nullopt;
    if (name) storage.Delete(JoinPath(ParentOf(path), ChangeLogName(name->file_id, instant_)));
  }
  storage.Sync(files_);
  for (const std::string& partition : new_partitions_) {
    if (!is_locked_ || storage.ListNames(partition).size() != 1) continue;  // Another writer may be using it.
    storage.Delete(JoinPath(partition, kPartitionMarker));
    for (std::string_view folder = partition; !folder.empty(); folder = ParentOf(folder)) storage.Delete(folder);
  }
  storage.DeleteTree(MarkerFolder(instant_));
  for (const std::string& path : std::views::reverse(timeline_files_)) storage.Delete(path);
}

}  // namespace lakedex::hudi
