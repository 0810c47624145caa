#include "write/transaction.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/file_names.h"
#include "source/hudi/listing.h"
#include "source/hudi/written_files.h"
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

std::string MarkerFolder(std::string_view instant) { return JoinPath(".hoodie/.temp", instant); }

void CompleteInstant(const hudi::Snapshot& table, const std::string& instant, std::string_view action,
                     std::string_view content, std::string_view after) {
  const std::string path = table.timeline().PathOf(
      instant, action, State::kCompleted, table.timeline().NextTime(std::max<std::string_view>(instant, after)));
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
    : table_(table), options_(options), action_(action), instant_(std::move(instant)) {}

Transaction::~Transaction() {
  try {
    if (can_abandon_) Abandon();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Transaction::Begin(std::span<const hudi::WriteStat> files, std::string_view plan) {
  Storage& storage = table_.storage();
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

  std::set<std::string> partitions;
  for (const hudi::WriteStat& file : files) {
    files_.push_back(file.path);
    if (partitions.insert(file.partition).second && !hudi::IsPartition(storage, file.partition))
      new_partitions_.push_back(file.partition);
  }
  ParallelWait(new_partitions_.size(), [&](size_t i) {
    storage.PutIfAbsent(JoinPath(new_partitions_[i], hudi::kPartitionMarker),
                        hudi::PartitionMarkerContent(new_partitions_[i], instant_));
  });
}

void Transaction::PutFile(const std::string& path, std::string_view content) {
  table_.storage().Put(files_.emplace_back(path), content);
}

/// The lock keeps out other lakedex writers only.
void Transaction::CheckAlone() const {
  const auto others = [&](const hudi::Timeline& timeline) {
    std::vector<std::string> paths;
    for (const hudi::Instant& instant : timeline.instants()) {
      if (instant.time != instant_) paths.push_back(instant.paths.back());
    }
    return paths;
  };
  const bool is_inflight = table_.storage().Exists(table_.timeline().PathOf(instant_, action_, State::kInflight));
  if (is_inflight && others(hudi::Timeline(table_.shared_storage(), table_.config())) == others(table_.timeline()))
    return;
  Fail(ErrorKind::kConflict,
       "another program wrote to {} meanwhile, so nothing was committed. Try again once it has finished.",
       table_.location());
}

void Transaction::Commit(const hudi::CommitMetadata& commit, std::span<const GroupChange> keys) {
  const std::string content = table_.timeline().Serialize(commit, action_);
  table_.storage().Sync(files_);
  CheckAlone();
  can_abandon_ = false;  // From here on only a rollback, which also undoes the metadata table, is safe.
  const std::string recorded_at = metadata::RecordCommit(table_, options_, instant_, commit, keys);
  CompleteInstant(table_, instant_, action_, content, recorded_at);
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
    if (storage.ListNames(partition).size() != 1) continue;  // Another program has begun to use it.
    storage.Delete(JoinPath(partition, hudi::kPartitionMarker));
    for (std::string_view folder = partition; !folder.empty(); folder = ParentOf(folder)) storage.Delete(folder);
  }
  storage.DeleteTree(MarkerFolder(instant_));
  for (const std::string& path : std::views::reverse(timeline_files_)) storage.Delete(path);
}

}  // namespace lakedex
