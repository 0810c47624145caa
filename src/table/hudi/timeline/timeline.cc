#include "table/hudi/timeline/timeline.h"

#include <mutex>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/memo.h"
#include "base/text.h"
#include "base/time_text.h"
#include "format/avro/container.h"
#include "storage/prefetch.h"
#include "table/hudi/timeline/archived_timeline.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/timeline/timeline_notes.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

/// <time>.<action>.requested, <time>[.<action>].inflight or <time>[_<completion>].<action>
std::optional<Instant> ParseInstantName(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '.');
  const std::vector<std::string_view> times = Split(parts[0], '_');
  if (parts.size() < 2 || parts.size() > 3 || !std::ranges::all_of(times, IsDigits)) return std::nullopt;
  Instant instant = {.time = std::string(times[0]),
                     .action = std::string(parts[1] == "inflight" ? action::kCommit : parts[1])};
  if (parts.back() == "requested") return instant;
  instant.state = parts.back() == "inflight" ? State::kInflight : State::kCompleted;
  if (!instant.is_completed()) return instant;
  instant.completed_at = times.back();
  return parts.size() == 2 ? std::optional(instant) : std::nullopt;
}

/// Sorted by time, with each instant's files together.
std::vector<Instant> InstantsIn(const ListedFolder& folder) {
  std::vector<Instant> files;
  for (const std::string& name : folder.names()) {
    if (std::optional<Instant> file = ParseInstantName(name)) {
      file->paths = {JoinPath(folder.path(), name)};
      files.push_back(std::move(*file));
    }
  }
  // A savepoint shares its time with the commit that it saves.
  const auto identity = [](const Instant& file) {
    return std::pair<std::string_view, bool>(file.time, file.action == action::kSavepoint);
  };
  std::ranges::sort(files, {}, [&](const Instant& file) { return std::pair(identity(file), file.state); });
  std::vector<Instant> instants;
  for (Instant& file : files) {
    if (!instants.empty() && identity(instants.back()) == identity(file)) {
      file.paths.insert(file.paths.begin(), instants.back().paths.begin(), instants.back().paths.end());
      instants.pop_back();
    }
    instants.push_back(std::move(file));
  }
  return instants;
}

/// A listing is not atomic, and one that overlaps an archiving may have gaps. That goes from the oldest write on, so it
/// has not begun if the first file that was seen of that is still there.
bool MayHaveGaps(const Storage& table, const std::vector<Instant>& instants) {
  const auto oldest = std::ranges::find_if(instants, &Instant::is_write);
  constexpr size_t kInOneResponse = 300;  // Of an object store, where asking would cost a request.
  if (table.is_remote() && instants.size() <= kInOneResponse) return false;
  return oldest != instants.end() && !table.Exists(oldest->paths.front());
}

}  // namespace

/// The zone, and what is known of the instants before the active timeline. Each is read when it is first asked for.
struct Timeline::Deferred {
  explicit Deferred(TableConfig table_config) : config(std::move(table_config)) {}

  TableConfig config;
  std::mutex mutex;
  std::optional<TimelineZone> zone;
  std::optional<TimelineNotes> notes;
  std::optional<ArchivedTimeline> timeline;
  std::set<std::string> files_read;
  std::map<std::string, std::string> completions;
};

Timeline::Timeline(std::shared_ptr<Storage> table, const TableConfig& config, WallClock now)
    : table_(std::move(table)),
      folder_(*table_, config.timeline_folder()),
      now_(std::move(now)),

      is_version_6_(config.is_version_6()),
      deferred_(std::make_shared<Deferred>(config)) {
  for (instants_ = InstantsIn(folder_); MayHaveGaps(*table_, instants_); instants_ = InstantsIn(folder_)) {
    if (!folder_.HasChanged()) break;  // A link that leads nowhere, which whoever reads it reports.
    folder_ = ListedFolder(*table_, folder_.path());
  }

  for (size_t i = 0; i < instants_.size(); ++i) {
    if (!instants_[i].is_write()) continue;
    if (is_version_6_ && IsPendingClustering(instants_[i])) instants_[i].action = action::kClustering;
    if (instants_[i].is_completed()) commits_.push_back(instants_[i]);
    const bool is_saved = i + 1 < instants_.size() && instants_[i + 1].time == instants_[i].time;
    if (first_write_.empty() && !is_saved) first_write_ = instants_[i].time;
  }
  if (first_write_.empty() && !commits_.empty()) first_write_ = commits_.back().time;  // Each has a savepoint.
}

bool Timeline::IsPendingClustering(const Instant& instant) const {
  if (instant.action != action::kReplaceCommit || instant.is_completed()) return false;
  try {
    return !Member(ReadPlan(instant), "clusteringPlan").is_null();
  } catch (const Error&) {
    return false;  // Its plan is being written or rolled back, which must not stop a reader.
  }
}

const Instant* Timeline::Find(std::string_view time) const {
  const auto found = std::ranges::lower_bound(instants_, time, {}, &Instant::time);
  return found != instants_.end() && found->time == time ? &*found : nullptr;
}

const Instant* Timeline::FindCommit(std::string_view time) const {
  const auto found = std::ranges::lower_bound(commits_, time, {},
                                              [](const Instant& commit) -> std::string_view { return commit.time; });
  return found != commits_.end() && found->time == time ? &*found : nullptr;
}

const Instant* Timeline::LastCompleted(std::string_view action) const {
  const auto found = std::find_if(instants_.rbegin(), instants_.rend(), [&](const Instant& instant) {
    return instant.is_completed() && instant.action == action;
  });
  return found == instants_.rend() ? nullptr : &*found;
}

int64_t Timeline::CountSince(std::string_view counted, std::string_view since) const {
  const auto last = std::ranges::find(commits_.rbegin(), commits_.rend(), since, &Instant::action);
  return std::ranges::count(commits_.rbegin(), last, counted, &Instant::action);
}

bool Timeline::IsCommitted(std::string_view time) const {
  if (FindCommit(time) != nullptr) return true;
  if (commits_.empty() || time >= first_write_) return false;
  const std::scoped_lock lock(deferred_->mutex);
  if (!deferred_->notes) deferred_->notes = TimelineNotes::Load(*table_);
  return !deferred_->notes->rolled_back.contains(time);
}

std::string Timeline::CompletionOf(const std::string& time) const {
  if (const Instant* commit = FindCommit(time)) return commit->completed_at;
  if (is_version_6_) return time;
  const std::scoped_lock lock(deferred_->mutex);
  if (!deferred_->timeline) deferred_->timeline.emplace(*table_, deferred_->config);
  for (const ArchiveFile& file : deferred_->timeline->files()) {
    if (time < file.oldest || time > file.newest || deferred_->files_read.contains(file.name)) continue;
    for (const ArchivedInstant& instant : deferred_->timeline->Read(file, ArchivedTimeline::Detail::kTimes))
      deferred_->completions.emplace(instant.time, instant.completed_at);
    deferred_->files_read.insert(file.name);
  }
  const auto found = deferred_->completions.find(time);
  return found == deferred_->completions.end() || found->second.empty() ? time : found->second;
}

std::string Timeline::LatestTime() const {
  std::string_view latest;
  for (const Instant& instant : instants_)
    latest = std::max<std::string_view>({latest, instant.time, instant.completed_at});
  return std::string(latest);
}

const TimelineZone& Timeline::zone() const {
  const std::scoped_lock lock(deferred_->mutex);
  if (!deferred_->zone)
    deferred_->zone = deferred_->config.uses_utc() ? TimelineZone() : TimelineZone(*table_, instants_);
  return *deferred_->zone;
}

std::string Timeline::InstantOf(const Version& version) const {
  using Clock = std::chrono::system_clock;
  const auto* text = std::get_if<std::string>(&version);
  if (text == nullptr) return zone().InstantAt(std::get<Clock::time_point>(version), *table_, commits_);
  constexpr size_t kDateBytes = 10;
  const auto millis = text->find_first_of("Z+-", kDateBytes) != std::string::npos ? MillisOf(version) : std::nullopt;
  if (millis)
    return InstantOf(
        Clock::time_point(std::chrono::milliseconds(std::clamp<int64_t>(*millis, 0, INT64_MAX / 1'000'000))));
  const std::string instant = InstantOfText(*text);
  return instant == *text ? instant : zone().InstantAtReading(instant, *table_, commits_);
}

std::string Timeline::NextTime(std::string_view also_after) const {
  return InstantAfter(std::max(LatestTime(), std::string(also_after)), FormatInstant(now_(), zone().OrWestmost()));
}

CommitMetadata Timeline::ReadCommit(const Instant& commit) const {
  const std::string& path = commit.paths.back();
  const std::string file = ReadFile(path);
  if (file.empty() && commit.is_completed())
    Fail(ErrorKind::kCorrupt, "the commit {} is empty. Restore it from a copy.", table_->Locate(path));
  static Memo<CommitMetadata> memo;
  return *Reading(table_->Locate(path), [&] {
    return memo.Get(file, [&] { return std::make_shared<CommitMetadata>(CommitMetadata::Parse(file)); });
  });
}

std::shared_ptr<const void> Timeline::PrefetchCommits(std::span<const Instant> commits) const {
  std::vector<std::string> paths;
  for (const Instant& commit : commits) paths.push_back(commit.paths.back());
  return PrefetchFiles(*table_, paths);
}

Json Timeline::ReadRecord(const std::string& path) const {
  const std::string file = ReadFile(path);
  return file.empty() ? Json() : Reading(table_->Locate(path), [&] { return avro::ReadRecordFile(file); });
}

Json Timeline::ReadPlan(const Instant& instant) const {
  return instant.paths.front().ends_with(".requested") ? ReadRecord(instant.paths.front()) : Json();
}

Json Timeline::ReadResult(const Instant& instant) const {
  return instant.is_completed() ? ReadRecord(instant.paths.back()) : Json();
}

std::string Timeline::Serialize(const CommitMetadata& commit, std::string_view action) const {
  const bool replaces = action == action::kReplaceCommit || action == action::kClustering;
  return is_version_6_ ? commit.ToJson(replaces) : commit.ToAvro(replaces);
}

std::string_view Timeline::StoredAction(std::string_view action) const {
  return is_version_6_ && action == action::kClustering ? action::kReplaceCommit : action;
}

std::string Timeline::PathOf(std::string_view time, std::string_view action, State state,
                             std::string_view completed_at) const {
  action = StoredAction(action);
  if (state == State::kRequested) return fmt::format("{}/{}.{}.requested", folder_.path(), time, action);
  if (state == State::kInflight && action == action::kCommit)
    return fmt::format("{}/{}.inflight", folder_.path(), time);
  if (state == State::kInflight) return fmt::format("{}/{}.{}.inflight", folder_.path(), time, action);
  if (action == action::kCompaction) action = action::kCommit;
  if (action == action::kClustering) action = action::kReplaceCommit;
  if (is_version_6_) return fmt::format("{}/{}.{}", folder_.path(), time, action);
  return fmt::format("{}/{}_{}.{}", folder_.path(), time, completed_at, action);
}

}  // namespace lakedex::hudi
