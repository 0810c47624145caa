#include "table/hudi/snapshot/history.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/text.h"
#include "table/hudi/timeline/archived_timeline.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {
namespace {

void AddCounts(const CommitMetadata& commit, HistoryEntry& entry) {
  if (!commit.operation.empty()) entry.operation = Lower(commit.operation);
  entry.files_written = std::ssize(commit.stats);
  std::ranges::copy_if(commit.extra, std::inserter(entry.metadata, entry.metadata.end()), [](const auto& extra) {
    return !extra.first.starts_with("lakedex.") && !extra.first.starts_with("hoodie.") &&
           extra.first != kLatestSchemaEntry;
  });
  for (const FileChange& stat : commit.stats) {
    entry.inserted += stat.inserted;
    entry.updated += stat.updated;
    entry.deleted += stat.deleted;
    entry.bytes_written += stat.size_bytes;
  }
}

template <typename AnyInstant>
HistoryEntry EntryOf(const AnyInstant& instant, const TimelineZone& zone) {
  HistoryEntry entry = {instant.time, instant.completed_at, instant.action, instant.action};
  const std::string& latest = std::max(instant.time, instant.completed_at);
  // The instants of a bootstrap start with zeros.
  if (zone.is_known() && !latest.starts_with('0')) entry.time = ParseInstant(latest, zone.OrWestmost());
  return entry;
}

}  // namespace

std::vector<HistoryEntry> History(const Snapshot& table) {
  std::vector<HistoryEntry> history;
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) continue;
    HistoryEntry& entry = history.emplace_back(EntryOf(instant, table.timeline().zone()));
    if (instant.is_write()) AddCounts(table.timeline().ReadCommit(instant), entry);
  }
  return history;
}

std::vector<HistoryEntry> WholeHistory(const Snapshot& table) {
  std::vector<HistoryEntry> history = History(table);
  const ArchivedTimeline archive(table.storage(), table.config());
  for (const ArchiveFile& file : archive.files()) {
    for (const ArchivedInstant& instant : archive.Read(file, ArchivedTimeline::Detail::kEverything)) {
      HistoryEntry& entry = history.emplace_back(EntryOf(instant, table.timeline().zone()));
      if (Instant{.action = instant.action}.is_write())
        AddCounts(Reading(file.name, [&] { return CommitMetadata::Parse(instant.result); }), entry);
    }
  }
  const auto identity = [](const HistoryEntry& entry) { return std::tie(entry.instant, entry.action); };
  std::ranges::stable_sort(history, {}, identity);
  history.erase(std::ranges::unique(history, {}, identity).begin(), history.end());
  return history;
}

std::string KeysEntryFor(std::optional<bool> are_distinct, bool in_table) {
  if (are_distinct != true) return are_distinct ? "repeated" : "unknown";
  return in_table ? "distinct in table" : "distinct in partitions";
}

std::optional<bool> HasDistinctKeys(const Snapshot& table, bool in_table, bool trusts_loads) {
  std::vector<Instant> commits = table.timeline().commits();
  std::ranges::stable_sort(commits, {}, &Instant::completed_at);
  for (const Instant& instant : std::views::reverse(commits)) {
    if (!table.IsVisible(instant.time)) continue;
    const CommitMetadata commit = table.timeline().ReadCommit(instant);
    if (const auto entry = commit.extra.find(kKeysEntry); entry != commit.extra.end()) {
      if (entry->second == KeysEntryFor(true, true) || entry->second == KeysEntryFor(true, in_table)) return true;
      return entry->second == KeysEntryFor(false, in_table) ? std::optional(false) : std::nullopt;
    }
    if (commit.operation.find("INSERT") == std::string::npos || commit.stats.empty()) continue;
    if (trusts_loads && commit.operation == "INSERT_OVERWRITE_TABLE") return true;
    if (!trusts_loads || (commit.operation != "INSERT_OVERWRITE" && &instant != commits.data())) return std::nullopt;
  }
  return HasWholeTimeline(table) ? std::optional(true) : std::nullopt;
}

bool HasWholeTimeline(const Snapshot& table) {
  return TimelineNotes::Load(table.storage()).archived_before.empty() &&
         ArchivedTimeline(table.storage(), table.config()).files().empty();
}

}  // namespace lakedex::hudi
