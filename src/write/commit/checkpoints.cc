#include "write/commit/checkpoints.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex {
namespace {

constexpr std::string_view kTxnPrefix = "lakedex.txn.";

bool IsCheckpoint(std::string_view name) {
  constexpr std::array<std::string_view, 4> kStarts = {kTxnPrefix, "deltastreamer.checkpoint.", "streamer.checkpoint.",
                                                       "_hudi_streaming_sink_checkpoint"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

Txn ParseTxn(std::string app, std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ' ');
  Txn txn = {std::move(app), ParseInteger(parts[0]).value_or(-1)};
  if (parts.size() == 3) {
    txn.lines = ParseInteger(parts[1]).value_or(0);
    std::from_chars(parts[2].begin(), parts[2].end(), txn.hash, 16);
  }
  return txn;
}

}  // namespace

std::optional<Txn> Txn::Of(const Options& options) {
  const std::optional<std::string> app = TextOption(options, kTxnAppOption);
  const std::optional<std::string> number = TextOption(options, kTxnNumberOption);
  if (!app && !number) return std::nullopt;
  Txn txn = ParseTxn(app.value_or(""), number.value_or(""));
  if (txn.app.empty() || txn.number < 0) Reject("a transaction needs an app's name and a whole number from 0 up");
  return txn;
}

std::optional<Txn> Txn::Stored(const hudi::Timeline& timeline) const {
  const auto stored = ActiveCheckpoints(timeline).extract(std::string(kTxnPrefix) + app);
  return stored ? std::optional(ParseTxn(app, stored.mapped().value)) : std::nullopt;
}

std::string Txn::Text() const {
  return lines == INT64_MAX ? std::to_string(number) : fmt::format("{} {} {:x}", number, lines, hash);
}

/// A copy that one writer made may follow a newer entry of another's, so ours go by their numbers.
std::map<std::string, Checkpoint> ActiveCheckpoints(const hudi::Timeline& timeline) {
  std::map<std::string, Checkpoint> found;
  for (const hudi::Instant& commit : timeline.commits()) {
    for (const auto& [name, value] : timeline.ReadCommit(commit).extra) {
      const bool is_outdated = name.starts_with(kTxnPrefix) && found.contains(name) &&
                               ParseTxn("", found[name].value).IsPast(ParseTxn("", value));
      if (IsCheckpoint(name) && !is_outdated) found[name] = {value, commit.time};
    }
  }
  return found;
}

std::map<std::string, std::string> CheckpointsToWrite(const hudi::Timeline& timeline, const Options& options) {
  std::map<std::string, std::string> entries;
  const auto is_checkpoint = [](const auto& entry) { return IsCheckpoint(entry.first); };
  if (!timeline.commits().empty() &&
      std::ranges::any_of(timeline.ReadCommit(timeline.commits()[0]).extra, is_checkpoint)) {
    for (const auto& [name, checkpoint] : ActiveCheckpoints(timeline)) {
      if (checkpoint.instant == timeline.commits()[0].time) entries[name] = checkpoint.value;
    }
  }
  if (const std::optional<Txn> txn = Txn::Of(options)) entries[std::string(kTxnPrefix) + txn->app] = txn->Text();
  return entries;
}

}  // namespace lakedex
