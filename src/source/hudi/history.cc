#include "source/hudi/history.h"

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/text.h"
#include "source/hudi/timeline/archived_timeline.h"
#include "source/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {
namespace {

void AddCounts(const CommitMetadata& commit, HistoryEntry& entry) {
  if (!commit.operation.empty()) entry.operation = Lower(commit.operation);
  entry.files_written = std::ssize(commit.stats);
  for (const WriteStat& stat : commit.stats) {
    entry.inserted += stat.inserted;
    entry.updated += stat.updated;
    entry.deleted += stat.deleted;
    entry.bytes_written += stat.size_bytes;
  }
}

}  // namespace

std::vector<HistoryEntry> History(const Snapshot& table) {
  std::vector<HistoryEntry> history;
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) continue;
    HistoryEntry& entry =
        history.emplace_back(HistoryEntry{instant.time, instant.completed_at, instant.action, instant.action});
    if (instant.is_write()) AddCounts(table.timeline().ReadCommit(instant), entry);
  }
  return history;
}

std::vector<HistoryEntry> WholeHistory(const Snapshot& table) {
  std::vector<HistoryEntry> history = History(table);
  const ArchivedTimeline archive(table.storage(), table.config());
  for (const ArchiveFile& file : archive.files()) {
    for (const ArchivedInstant& instant : archive.Read(file, ArchivedTimeline::Detail::kEverything)) {
      HistoryEntry& entry =
          history.emplace_back(HistoryEntry{instant.time, instant.completed_at, instant.action, instant.action});
      if (Instant{.action = instant.action}.is_write())
        AddCounts(Reading(file.name, [&] { return CommitMetadata::Parse(instant.result); }), entry);
    }
  }
  const auto identity = [](const HistoryEntry& entry) { return std::tie(entry.instant, entry.action); };
  std::ranges::stable_sort(history, {}, identity);
  history.erase(std::ranges::unique(history, {}, identity).begin(), history.end());
  return history;
}

bool MayRepeatKeys(const Snapshot& table, std::string_view end) {
  const std::vector<Instant>& commits = table.timeline().commits();
  const TimelineNotes notes = TimelineNotes::Load(table.storage());
  const std::string& known_before = notes.distinct_keys_before;
  for (const Instant& commit : std::views::reverse(commits)) {
    if (commit.time >= end) continue;
    if (commit.time < known_before) return false;
    const std::string operation = table.timeline().ReadCommit(commit).operation;
    if (operation == "INSERT_OVERWRITE_TABLE") return false;
    if (&commit == commits.data() && notes.archived_before.empty() &&
        ArchivedTimeline(table.storage(), table.config()).files().empty()) {
      return false;  // The table's first commit.
    }
    if (operation == "INSERT" || operation == "BULK_INSERT") return true;
  }
  return !commits.empty() && known_before < commits.front().time;
}

}  // namespace lakedex::hudi
