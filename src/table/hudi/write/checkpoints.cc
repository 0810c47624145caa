#include "table/hudi/write/checkpoints.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace lakedex::hudi {
namespace {

constexpr std::string_view kTxnPrefix = "lakedex.txn.";

/// Hudi Streamer takes all of these from the newest commit that has any, so they are one checkpoint.
bool IsOfStreamer(std::string_view name) {
  return name.starts_with("deltastreamer.checkpoint.") || name.starts_with("streamer.checkpoint.");
}

bool IsCheckpoint(std::string_view name) {
  return name.starts_with(kTxnPrefix) || name == "_hudi_streaming_sink_checkpoint" || IsOfStreamer(name);
}

}  // namespace

std::optional<Txn> StoredTxn(const Timeline& timeline, const std::string& app) {
  const auto stored = ActiveCheckpoints(timeline).extract(std::string(kTxnPrefix) + app);
  return stored ? std::optional(Txn::Parse(app, stored.mapped().value)) : std::nullopt;
}

/// A copy that one writer made may follow a newer entry of another's, so ours go by their numbers.
std::map<std::string, Checkpoint> ActiveCheckpoints(const Timeline& timeline, std::string_view as_of) {
  // Where there are deltacommits, Hudi Streamer looks at no other commit.
  const bool has_deltacommits = timeline.LastCompleted(action::kDeltaCommit) != nullptr;
  std::map<std::string, Checkpoint> found;
  for (const Instant& commit : timeline.commits()) {
    if (!as_of.empty() && commit.time > as_of) break;
    std::map<std::string, std::string> entries = timeline.ReadCommit(commit).extra;
    const auto is_of_streamer = [](const auto& entry) { return IsOfStreamer(entry.first); };
    const bool resumes = std::ranges::any_of(
        entries, [](const auto& entry) { return IsOfStreamer(entry.first) && !entry.second.empty(); });
    resumes && (!has_deltacommits || commit.action == action::kDeltaCommit) ? std::erase_if(found, is_of_streamer)
                                                                            : std::erase_if(entries, is_of_streamer);
    for (const auto& [name, value] : entries) {
      const bool is_outdated = name.starts_with(kTxnPrefix) && found.contains(name) &&
                               Txn::Parse("", found[name].value).IsPast(Txn::Parse("", value));
      if (IsCheckpoint(name) && !is_outdated) found[name] = {value, commit.time};
    }
  }
  return found;
}

std::map<std::string, Checkpoint> CheckpointsToCopy(const Timeline& timeline) {
  std::map<std::string, Checkpoint> checkpoints = ActiveCheckpoints(timeline);
  const auto may_be_of_stream = [](const Instant& instant) {
    return !instant.is_completed() && (instant.action == action::kCommit || instant.action == action::kDeltaCommit ||
                                       instant.action == action::kReplaceCommit);
  };
  if (std::ranges::any_of(timeline.instants(), may_be_of_stream))
    std::erase_if(checkpoints, [](const auto& entry) { return !entry.first.starts_with(kTxnPrefix); });
  return checkpoints;
}

std::map<std::string, std::string> CheckpointsToWrite(const Timeline& timeline, const std::optional<Txn>& txn) {
  std::map<std::string, std::string> entries;
  const auto is_checkpoint = [](const auto& entry) { return IsCheckpoint(entry.first); };
  if (!timeline.commits().empty() &&
      std::ranges::any_of(timeline.ReadCommit(timeline.commits()[0]).extra, is_checkpoint)) {
    for (const auto& [name, checkpoint] : CheckpointsToCopy(timeline)) {
      if (checkpoint.instant == timeline.commits()[0].time) entries[name] = checkpoint.value;
    }
  }
  if (txn) entries[std::string(kTxnPrefix) + txn->app] = txn->Text();
  return entries;
}

}  // namespace lakedex::hudi
