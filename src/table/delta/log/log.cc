#include "table/delta/log/log.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/errors.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/time_text.h"
#include "table/delta/log/actions.h"

namespace lakedex::delta {
namespace {

std::string CommitName(int64_t version) { return fmt::format("{:020}.json", version); }

/// The first of these that the commit's writer recorded. Spark and delta-rs name them differently.
int64_t Metric(const Json& commit_info, std::initializer_list<const char*> names) {
  const Json metrics = commit_info.is_object() ? commit_info.value("operationMetrics", Json()) : Json();
  for (const char* name : names) {
    if (!metrics.contains(name)) continue;
    const Json& value = metrics.at(name);
    return ParseInteger(value.is_string() ? value.get<std::string>() : value.dump()).value_or(0);
  }
  return 0;
}

std::map<std::string, std::string> UserEntries(const Json& text) {
  if (!text.is_string()) return {};
  const Json entries = TryParseJson(text.get<std::string>());
  if (entries.is_object() &&
      std::all_of(entries.begin(), entries.end(), [](const Json& value) { return value.is_string(); }))
    return entries;
  return {{kUserMetadata, text}};
}

}  // namespace

struct Log::CommitSummary {
  int64_t version = 0;
  int64_t millis = 0;
  bool has_own_time = false;  ///< An in-commit timestamp, rather than the file's.
  HistoryEntry entry;
};

std::string CommitPath(int64_t version) { return JoinPath(kLogFolder, CommitName(version)); }

Log::Log(const Storage& table) : table_(table.Locate("")), folder_(table.Child(kLogFolder)) {
  // An object store lists sizes at no cost, and a local folder does not.
  std::map<std::string, int64_t> sizes;
  std::vector<std::string> names = folder_->is_remote() ? std::vector<std::string>() : folder_->ListNames("");
  for (const DirectoryEntry& entry : folder_->is_remote() ? folder_->List("") : std::vector<DirectoryEntry>())
    sizes[names.emplace_back(entry.name)] = entry.size_bytes;
  const auto size_of = [&](const std::string& name) {
    return folder_->is_remote() ? sizes[name] : folder_->Stat(name).value_or(DirectoryEntry()).size_bytes;
  };
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = Split(name, '.');
    const std::optional<int64_t> version = IsDigits(parts[0]) ? ParseInteger(parts[0]) : std::nullopt;
    if (!version || parts[0].size() != 20 || parts.size() < 2) continue;
    if (parts.size() == 2 && parts[1] == "json") commits_.insert(*version);
    if (parts.size() == 2 && parts[1] == "crc") checksums_.insert(*version);
    // A writer that was killed leaves an empty checkpoint, which every reader passes over.
    if (parts[1] == "checkpoint" && size_of(name) > 0) AddCheckpoint(*version, name, std::span(parts).subspan(2));
  }
}

/// `parts` follow "checkpoint" in the name: "parquet", or a UUID and the format, or a number, a count and "parquet".
void Log::AddCheckpoint(int64_t version, const std::string& name, std::span<const std::string_view> parts) {
  if (parts.empty() || (parts.back() != "parquet" && (parts.back() != "json" || parts.size() != 2))) return;
  if (parts.size() <= 2) checkpoints_[version] = {folder_->Locate(name)};
  if (parts.size() != 3) return;
  const int64_t number = ParseInteger(parts[0]).value_or(0);
  const int64_t count = ParseInteger(parts[1]).value_or(0);
  if (number < 1 || number > count) return;
  std::map<int64_t, std::string>& found = parts_[{version, count}];
  found[number] = folder_->Locate(name);
  if (std::ssize(found) != count || checkpoints_.contains(version)) return;
  for (const auto& [part, location] : found) checkpoints_[version].push_back(location);
}

/// Checksums and checkpoints count too, or losing the last commit would go unnoticed.
int64_t Log::NewestVersion() const {
  int64_t newest = -1;
  if (!commits_.empty()) newest = *commits_.rbegin();
  if (!checksums_.empty()) newest = std::max(newest, *checksums_.rbegin());
  if (!checkpoints_.empty()) newest = std::max(newest, checkpoints_.rbegin()->first);
  if (!parts_.empty()) newest = std::max(newest, parts_.rbegin()->first.first);
  if (newest < 0) Fail(ErrorKind::kNotFound, "there is no Delta table at {}: {} has no commit", table_, kLogFolder);
  return newest;
}

int64_t Log::Resolve(const Version& as_of) const {
  const auto* text = std::get_if<std::string>(&as_of);
  if (const std::optional<int64_t> version = text != nullptr ? ParseInteger(*text) : std::nullopt) {
    if (*version >= 0 && *version <= NewestVersion()) return *version;
    Fail(ErrorKind::kNotFound, "{} has no version {}: its newest is {}", table_, *version, NewestVersion());
  }
  const std::optional<int64_t> millis = MillisOf(as_of);
  if (!millis) {
    Reject(
        "'{}' is no version of a Delta table. Give a number from the history, or a time such as '2026-01-02 03:04:05'.",
        *text);
  }
  const std::vector<CommitSummary> commits = ReadCommits();
  const auto found = std::ranges::find_if(commits.rbegin(), commits.rend(),
                                          [&](const CommitSummary& commit) { return commit.millis <= *millis; });
  if (found != commits.rend()) return found->version;
  Fail(ErrorKind::kNotFound, "{} has no version as of {}{}", table_, FormatMillis(*millis),
       commits.empty() ? "" : ": its oldest is of " + commits.front().entry.completed_at);
}

LogSegment Log::Segment(const std::optional<Version>& as_of) const {
  LogSegment segment = {.version = as_of ? Resolve(*as_of) : NewestVersion()};
  int64_t commit = segment.version;
  for (; commit >= 0 && !checkpoints_.contains(commit); --commit) {
    // A listing may miss a file that is written while it runs.
    if (!commits_.contains(commit) && !folder_->Exists(CommitName(commit))) {
      FailMissing(commit, segment.version, as_of.has_value());
    }
    segment.commits.push_back(folder_->Locate(CommitName(commit)));
  }
  if (commit >= 0) segment.checkpoint = checkpoints_.at(commit);
  if (checksums_.contains(segment.version))
    segment.checksum = folder_->Locate(fmt::format("{:020}.crc", segment.version));
  return segment;
}

void Log::FailMissing(int64_t commit, int64_t version, bool is_past) const {
  const auto later = checkpoints_.upper_bound(version);
  const bool was_cleaned = commits_.empty() || commit < *commits_.begin();
  for (const auto& [checkpoint, found] : parts_) {
    const auto [at, count] = checkpoint;
    for (int64_t number = 1; at >= commit && at <= version && number <= count; ++number) {
      if (found.contains(number)) continue;
      Fail(ErrorKind::kCorrupt, "{} is missing, and version {} needs it. Restore it from a copy.",
           folder_->Locate(fmt::format("{:020}.checkpoint.{:010}.{:010}.parquet", at, number, count)), version);
    }
  }
  if (is_past && was_cleaned && later != checkpoints_.end()) {
    Fail(ErrorKind::kNotFound,
         "cannot read version {} of {}: its log has been cleaned. The oldest readable version is {}.", version, table_,
         later->first);
  }
  const std::string checkpoint = folder_->Locate(fmt::format("{:020}.checkpoint", commit + 1));
  Fail(ErrorKind::kCorrupt, "{} is missing{}, and version {} needs it. Restore it from a copy.",
       folder_->Locate(CommitName(commit)),
       was_cleaned ? fmt::format(", as is a checkpoint such as {}.parquet", checkpoint) : "", version);
}

std::vector<Log::CommitSummary> Log::ReadCommits() const {
  const OverlapScope overlap(folder_->is_remote());
  const std::vector<int64_t> versions(commits_.begin(), commits_.end());
  std::vector<CommitSummary> commits = ParallelMap(versions, [&](int64_t version) {
    const Actions actions = ReadJsonActions(folder_->Locate(CommitName(version)), folder_->options());
    const Json& info = actions.commit_info;
    const auto member = [&](const char* name) { return info.contains(name) ? info.at(name) : Json(); };
    const DirectoryEntry file = folder_->Stat(CommitName(version)).value_or(DirectoryEntry());
    CommitSummary commit = {.version = version, .has_own_time = member("inCommitTimestamp").is_number()};
    commit.millis = commit.has_own_time ? member("inCommitTimestamp").get<int64_t>() : *MillisOf(file.modified);
    commit.entry = {
        .instant = std::to_string(version),
        .action = "commit",
        .operation = member("operation").is_string() ? Lower(member("operation").get<std::string>()) : "",
        .inserted =
            Metric(info, {"numTargetRowsInserted", "num_target_rows_inserted", "numOutputRows", "num_added_rows"}),
        .updated =
            Metric(info, {"numTargetRowsUpdated", "num_target_rows_updated", "numUpdatedRows", "num_updated_rows"}),
        .deleted =
            Metric(info, {"numTargetRowsDeleted", "num_target_rows_deleted", "numDeletedRows", "num_deleted_rows"}),
        .files_written = std::ssize(actions.added),
        .metadata = UserEntries(member(kUserMetadata))};
    for (const FileAction& added : actions.added) commit.entry.bytes_written += added.size_bytes;
    return commit;
  });
  for (size_t i = 0; i < commits.size(); ++i) {
    // As in Spark, the times of files are nudged until they ascend.
    if (i > 0 && !commits[i].has_own_time) commits[i].millis = std::max(commits[i].millis, commits[i - 1].millis + 1);
    commits[i].entry.completed_at = FormatMillis(commits[i].millis);
    commits[i].entry.time = TimeOfMillis(commits[i].millis);
  }
  return commits;
}

std::vector<int64_t> Log::Checkpoints() const {
  const auto versions = std::views::keys(checkpoints_);
  return {versions.begin(), versions.end()};
}

std::vector<HistoryEntry> Log::History() const {
  std::vector<HistoryEntry> history;
  for (CommitSummary& commit : ReadCommits()) history.push_back(std::move(commit.entry));
  return history;
}

}  // namespace lakedex::delta
