#include "write/commit/transaction.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/files/written_files.h"
#include "write/commit/table_lock.h"
#include "write/metadata/upkeep.h"

namespace lakedex {
namespace {

using hudi::State;

/// One list, in the form of Spark's timeline server, costs two files however many the write makes.
std::string MarkerList(const hudi::TableConfig& config, std::span<const hudi::WriteStat> files) {
  std::string list;
  for (const hudi::WriteStat& file : files) list += hudi::MarkerOf(config, file) + "\n";
  return list;
}

}  // namespace

std::string_view CommitAction(const hudi::TableConfig& config) {
  return config.is_merge_on_read() ? hudi::action::kDeltaCommit : hudi::action::kCommit;
}

std::string MarkerFolder(std::string_view instant) { return JoinPath(".hoodie/.temp", instant); }

void CompleteInstant(const hudi::Snapshot& table, const std::string& instant, std::string_view action,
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

Transaction::Transaction(const hudi::Snapshot& table, const Options& options, std::string_view action,
                         std::string instant)
    : table_(table),
      options_(options),
      action_(action),
      instant_(std::move(instant)),
      // A request that has timed out, or a worker's task, may yet land. A rollback goes on record, so that such a file
      // never counts.
      can_abandon_(!table.storage().is_remote() && CurrentWorkers() == nullptr) {}

Transaction::~Transaction() {
  try {
    const Uninterruptible uninterruptible;
    if (can_abandon_) Abandon();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Transaction::Begin(std::span<const hudi::WriteStat> files, std::string_view plan) {
  Storage& storage = table_.storage();
  for (const hudi::WriteStat& file : files) reach_.partitions.insert(file.partition);
  CheckRunningRivals(table_, table_.timeline(), reach_);
  heartbeat_ = StartHeartbeat(storage, instant_);
  if (!plan.empty())
    storage.Put(timeline_files_.emplace_back(table_.timeline().PathOf(instant_, action_, State::kRequested)), plan);
  for (const State state : {State::kRequested, State::kInflight}) {
    const std::string path = table_.timeline().PathOf(instant_, action_, state);
    if (!storage.Exists(path)) storage.WriteFile(timeline_files_.emplace_back(path), "");
  }
  std::vector<std::string> intent = timeline_files_;
  storage.WriteFile(intent.emplace_back(JoinPath(MarkerFolder(instant_), "MARKERS0")),
                    MarkerList(table_.config(), files));
  storage.WriteFile(intent.emplace_back(JoinPath(MarkerFolder(instant_), "MARKERS.type")), "TIMELINE_SERVER_BASED");
  storage.Sync(intent);
  for (const hudi::WriteStat& file : files) files_.push_back(file.path);
  MarkPartitions();
}

void Transaction::MarkPartitions() {
  Storage& storage = table_.storage();
  std::set<std::string> written;
  for (const std::string& path : files_) {
    if (hudi::ParseFileName(NameOf(path))) written.emplace(ParentOf(path));
  }
  const std::vector<std::string> partitions(written.begin(), written.end());
  std::vector<std::vector<std::string>> found(partitions.size());
  ForEachRequest(storage, partitions.size(), [&](size_t i) {
    if (!hudi::IsPartition(storage, partitions[i])) found[i] = {partitions[i]};
  });
  const std::vector<std::string> unmarked = Flatten(std::move(found));
  new_partitions_.insert(new_partitions_.end(), unmarked.begin(), unmarked.end());
  ParallelWait(unmarked.size(), [&](size_t i) {
    storage.PutIfAbsent(JoinPath(unmarked[i], hudi::kPartitionMarker),
                        hudi::PartitionMarkerContent(unmarked[i], instant_));
  });
}

void Transaction::RunTasks(LockedTable& locked, int64_t bytes, const std::function<void()>& write) {
  constexpr int64_t kUnlockBytes = 32 << 20;
  const bool is_worth_it = bytes >= IntegerOption(options_, "lakedex.write.unlock.bytes", 0).value_or(kUnlockBytes);
  if (!is_worth_it || !locked.may_unlock() || reach_.is_whole_table || reach_.partitions.contains("") ||
      !table_.schema() || ChangesAlwaysMeet(table_)) {
    return write();
  }
  was_unlocked_ = true;
  is_locked_ = false;
  locked.Unlock();
  std::exception_ptr failure;
  try {
    write();
  } catch (...) {
    failure = std::current_exception();
  }
  locked.Relock();
  is_locked_ = true;
  // A rival's cleaner may have taken a file from under us, and a rival that gave up may have unmarked a partition.
  if (!failure) return MarkPartitions();
  CheckRivalsSince(table_, instant_, reach_, was_unlocked_);
  std::rethrow_exception(failure);
}

void Transaction::PutFile(const std::string& path, std::string_view content) {
  table_.storage().Put(files_.emplace_back(path), content);
}

void Transaction::Commit(const hudi::CommitMetadata& commit, KeyChanges keys) {
  const std::string content = table_.timeline().Serialize(commit, action_);
  table_.storage().Sync(files_);
  if (action_ == hudi::action::kReplaceCommit) reach_.is_whole_table = true;
  const std::string latest = CheckRivalsSince(table_, instant_, reach_, was_unlocked_);
  can_abandon_ = false;  // From here on only a rollback, which also undoes the metadata table, is safe.
  const std::string recorded_at = metadata::RecordCommit(table_, options_, instant_, commit, std::move(keys));
  CompleteInstant(table_, instant_, action_, content, std::max(latest, recorded_at));
  heartbeat_.reset();
  try {
    table_.storage().DeleteTree(MarkerFolder(instant_));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and the next write removes them.
  }
}

void Transaction::Abandon() {
  Storage& storage = table_.storage();
  for (const std::string& path : files_) storage.Delete(path);
  storage.Sync(files_);
  for (const std::string& partition : new_partitions_) {
    if (!is_locked_ || storage.ListNames(partition).size() != 1) continue;  // Another writer may be using it.
    storage.Delete(JoinPath(partition, hudi::kPartitionMarker));
    for (std::string_view folder = partition; !folder.empty(); folder = ParentOf(folder)) storage.Delete(folder);
  }
  storage.DeleteTree(MarkerFolder(instant_));
  for (const std::string& path : std::views::reverse(timeline_files_)) storage.Delete(path);
}

}  // namespace lakedex
